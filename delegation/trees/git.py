"""Run Git so that it starts no hook and opens no connection."""

import os
import re
import subprocess
from collections.abc import Iterable

from delegation.errors import DelegationError, UsageError

_OLDEST_VERSION = (2, 32)
_SETTINGS = (
    *("core.fsmonitor=false", "core.splitIndex=false", "core.untrackedCache=false"),
    *("core.sparseCheckout=false", "index.sparse=false", "submodule.recurse=false"),
    *("core.safecrlf=false", "checkout.workers=0", f"core.hooksPath={os.devnull}"),
    *("core.trustctime=true", "core.checkStat=default", "core.ignoreStat=false"),
    # A large file that is not on this machine stays a pointer, and is not fetched.
    *("lfs.url=file:///nowhere", "lfs.skipdownloaderrors=true"),
)
_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}
# Git sets these for its hooks, and they would point every command at the user's checkout.
_LOCAL = ("DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY", "PREFIX")


class GitError(DelegationError):
    """A Git command failed. The message has Git's own words."""


def environment() -> dict[str, str]:
    """Return our environment without the variables that tie Git to one repository."""
    hidden = {f"GIT_{name}" for name in _LOCAL}
    return {name: value for name, value in os.environ.items() if name not in hidden}


def run_git(
    cwd: str,
    *arguments: str,
    given: bytes = b"",
    settings: Iterable[str] = (),
    codes: tuple[int, ...] = (0,),
    variables: dict[str, str] | None = None,
) -> bytes:
    """Run a Git command and return its output. An exit code outside `codes` raises GitError."""
    options = (word for setting in (*_SETTINGS, *settings) for word in ("-c", setting))
    try:
        done = subprocess.run(
            ["git", *options, *arguments],
            input=given,
            capture_output=True,
            cwd=cwd,
            env={**environment(), **_VARIABLES, **(variables or {})},
        )
    except FileNotFoundError as error:
        missing = f"{cwd} is gone" if error.filename == cwd else "Git is not on PATH"
        raise UsageError(f"Git cannot be run, because {missing}") from None
    if done.returncode not in codes:
        raise GitError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return done.stdout


def check_version() -> None:
    """Raise UsageError if the installed Git is too old."""
    version = tuple(map(int, re.findall(rb"\d+", run_git(os.sep, "version"))[:2]))
    if version < _OLDEST_VERSION:
        needed, found = ("{}.{}".format(*numbers) for numbers in (_OLDEST_VERSION, version))
        raise UsageError(f"clean trees need Git {needed} or newer, and this is Git {found}")


def split_paths(output: bytes) -> list[str]:
    """Split the output of a command that was given `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(lines: Iterable[str]) -> bytes:
    """Join lines for a command that was given `-z`."""
    return os.fsencode("".join(f"{line}\0" for line in lines))
