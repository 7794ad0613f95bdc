"""Where items are measured: a folder, its environment, and a way to run a command there."""

import os
import re
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from delegation.phrases import duration
from delegation.runners.runner import OutputFiles
from delegation.scorecard.results import UnmeasurableError
from delegation.system.processes import MARKER_VARIABLE
from delegation.trees.path_map import PathMap
from delegation.trees.scratch import Scratch

EVIDENCE = "evidence"

_KEPT_BYTES = 1 << 20
_MAX_OUTPUT_BYTES = 256 << 20
_NOT_FOUND = (9009,) if sys.platform == "win32" else (126, 127)


class Progress(NamedTuple):
    # Told what is being measured.
    tell: Callable[[str], object] = str
    # Called while a command runs. It ends the measuring by raising.
    check: Callable[[], object] = tuple


class CommandResult(NamedTuple):
    code: int
    printed: str
    # With standard error.
    output: str
    files: OutputFiles


class Workspace:
    def __init__(
        self,
        root: str,
        variables: dict[str, str],
        scratch: Scratch,
        progress: Progress,
        paths: PathMap | None = None,
    ) -> None:
        """Describe a folder. In a tree, `paths` keeps a command out of the checkout."""
        self._paths = paths
        self.root, self.scratch, self.progress = root, scratch, progress
        self._variables = variables
        # Why nothing can be measured here, if that is so.
        self.fault = ""
        self.output = self.out = ""

    def begin(self) -> None:
        """Start a measurement, which gets a folder of its own."""
        self.out, self.output = self.scratch.new_folder(), ""

    def path(self, given: str) -> str:
        """Resolve a path from the card."""
        expanded = re.sub(r"\$SCORE_OUT\b|\$\{SCORE_OUT\}", lambda _: self.out, given)
        return os.path.join(self.root, self._paths.path(expanded) if self._paths else expanded)

    def evidence(self) -> str:
        """Return the folder for the pictures that explain a measurement."""
        return os.path.join(self.out, EVIDENCE)

    def prepare(self, command: str, seconds: float) -> None:
        """Run one that makes what is to be measured, if there is one."""
        if command and (code := self.run(command, seconds).code):
            raise UnmeasurableError(f"its command failed (exit {code})")

    def run(self, command: str, seconds: float) -> CommandResult:
        """Run a command. Raises UnmeasurableError if it is not found, or does not end in time."""
        command = self._paths.text(command, is_shell=True) if self._paths else command
        search = self._variables.get("PATH", os.defpath)
        variables = {
            **self._variables,
            # A card may call `delegation`, which a hook's PATH need not have.
            "PATH": os.pathsep.join((search, sysconfig.get_path("scripts"))),
            "SCORE_OUT": self.out,
            "SCORE_PORT": str(_free_port()),
            MARKER_VARIABLE: self.scratch.name,
        }
        logs = [f"{self.out}.stdout", f"{self.out}.stderr"]
        with open(logs[0], "wb") as printed, open(logs[1], "wb") as errors:
            child = subprocess.Popen(
                _in_shell(command),
                cwd=self.root,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=errors,
                start_new_session=True,
            )
        try:
            code = self._wait(child, seconds, logs)
        finally:
            _end(child)
            texts = list(map(_tail, logs))
            self.output = "\n".join(text.rstrip() for text in texts if text.strip())
        if code in _NOT_FOUND:
            raise UnmeasurableError(f"a program is missing or cannot be run (exit {code})")
        return CommandResult(code, texts[0], self.output, OutputFiles(logs[0], logs[1], self.out))

    def _wait(self, child: subprocess.Popen[bytes], seconds: float, logs: list[str]) -> int:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                return child.wait(0.02)
            self.progress.check()
            if sum(map(os.path.getsize, logs)) > _MAX_OUTPUT_BYTES:
                raise UnmeasurableError(f"it printed over {_MAX_OUTPUT_BYTES >> 20} MiB")
        raise UnmeasurableError(f"it timed out after {duration(seconds)}")


def _in_shell(command: str) -> list[str]:
    """Wrap a command in `sh`, also on Windows, where Git brings it, since a card is shared."""
    return ["sh" if sys.platform == "win32" else "/bin/sh", "-c", command]


def _free_port() -> int:
    # A sandbox may allow no socket, and then no command there can use one.
    with suppress(OSError), socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
    return 0


def _end(child: subprocess.Popen[bytes]) -> None:
    """End a process, with any server that it left running."""
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def _tail(path: str) -> str:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _KEPT_BYTES))
        return file.read().decode("utf-8-sig", "replace")
