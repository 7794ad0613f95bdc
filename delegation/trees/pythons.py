"""Ask a project's Python about itself, and make a private layer over one that is shared."""

import os
import re
import shutil
import subprocess
import sys

import msgspec

from delegation.errors import DelegationError
from delegation.system import files
from delegation.trees import generated, relocation

SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"

_DESCRIBE = os.path.join(os.path.dirname(__file__), "scripts", "describe_python.py")
_LAUNCHER = """import sys
from functools import reduce
from importlib import import_module

if __name__ == "__main__":
    sys.exit(reduce(getattr, {1!r}.split("."), import_module({0!r}))())
"""


class Package(msgspec.Struct):
    name: str
    requires: list[str]
    # Where it was installed from, if not from an index.
    url: str
    # The folder that it is installed in, and its files and folders there.
    folder: str
    top_files: list[str]
    scripts: dict[str, str]


class Python(msgspec.Struct):
    executable: str
    prefix: str
    site_packages: str
    packages: list[Package]


def executable_in(environment: str) -> str:
    return os.path.join(environment, SCRIPTS, "python.exe" if sys.platform == "win32" else "python")


def output_of(command: list[str], cwd: str, variables: dict[str, str] | None = None) -> str:
    """Return the last line that a command prints, or nothing if it fails."""
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
    except OSError, subprocess.TimeoutExpired:
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout).strip().rpartition("\n")[2]


def describe(executable: str, cwd: str, with_packages: bool = False) -> Python:
    """Ask a Python to describe itself. Raises DelegationError if it does not run."""
    command = [executable, "-EB", _DESCRIBE, *(["packages"] if with_packages else [])]
    if not (printed := output_of(command, cwd)):
        raise DelegationError(f"{executable} does not run, or is older than Python 3.8")
    return msgspec.json.decode(printed, type=Python)


def make_overlay_environment(shared: Python, folder: str) -> None:
    """Make a virtual environment that sees a shared Python's packages and takes every install.

    A system's or Conda's Python is too large to copy, and `pip install` must not change it.
    """
    source = ascii((shared.executable, files.signature(shared.site_packages))).encode()
    if files.read(os.path.join(folder, "made-from")) == source:
        return
    files.remove_paths([folder])
    options = ("--without-pip", "--system-site-packages")
    subprocess.run([shared.executable, "-IBm", "venv", *options, folder], capture_output=True)
    python = executable_in(folder)
    for package in describe(python, os.path.dirname(folder), with_packages=True).packages:
        for name, target in package.scripts.items():
            _add_launcher(os.path.join(folder, SCRIPTS, os.path.basename(name)), python, target)
    files.replace(os.path.join(folder, "made-from"), source, durable=False)


def _add_launcher(path: str, python: str, target: str) -> None:
    """Make a package's command, such as `pip` or `pytest`, start in the layer's Python."""
    usual, function = (
        shutil.which(os.path.basename(path)),
        re.match(r"([\w.]+) *: *([\w.]+)", target),
    )
    if not usual or not function or os.path.lexists(path):
        return
    # A tool that has an environment of its own, as pipx gives it, stays in that.
    if not generated.is_virtual_environment(
        os.path.dirname(os.path.dirname(os.path.realpath(usual)))
    ):
        script = relocation.shebang(python) + _LAUNCHER.format(*function.groups())
        files.replace(path, os.fsencode(script), durable=False)
        os.chmod(path, 0o700)
