"""Start our own processes so that they outlive the caller and never hold its pipes."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen
    from typing import IO


def python_command(module: str, *arguments: str) -> list[str]:
    """Return the command for a module of ours, whose flags keep a project's files off its path."""
    return [sys.executable, "-EP", "-m", module, *arguments]


def start(
    command: list[str],
    stdin: IO[bytes] | None = None,
    cwd: str = ".",
    variables: dict[str, str] | None = None,
) -> Popen[bytes]:
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        command,
        stdin=stdin or subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=cwd,
        env={**os.environ, **(variables or {})},
        start_new_session=True,
        creationflags=flags,
    )
