"""A throwaway home that reads another home's logs and never changes them."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import psutil

from delegation.demo.logs import ClaudeLog
from delegation.system.processes import adopt_orphans

DELEGATION = str(Path(sys.executable).with_name("delegation"))


class Sandbox:
    def __init__(self, folder, logs):
        self.folder, self.own = folder, folder / "own"
        # Appends go to a log of our own, beside a link to the given ones.
        self.start_a_session()
        (folder / ".claude/projects/given").symlink_to(logs / ".claude/projects")
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "CODEX_HOME": str(logs / ".codex"),
            "DELEGATION_HOME": str(self.own),
            "LANG": "C.UTF-8",
        }

    def start_a_session(self):
        self.log = ClaudeLog(self.folder / ".claude", str(self.folder), datetime.now())
        self.append()

    def start_a_delegate(self):
        """A subagent on a cheap model, whose log `append` can be given."""
        more = {"session": self.log.session, "subagent": "a", "model": "claude-haiku-4-5"}
        log = ClaudeLog(self.folder / ".claude", str(self.folder), datetime.now(), **more)
        self.append(log=log)
        return log

    def append(self, lines=3, log=None):
        log = log or self.log
        log.at = datetime.now()
        return log.call("Write", {"file_path": "a.py", "content": "x = 1\n" * lines})

    def start(self, command, **variables):
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env={**self.environment, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, command, given=b"", codes=(0,), **variables):
        """Return the seconds that the whole process took, and its output."""
        began = time.perf_counter()
        process = self.start(command, **variables)
        output, errors = process.communicate(given)
        took = time.perf_counter() - began
        if process.returncode not in codes:
            raise RuntimeError(f"{command} exited {process.returncode}: {errors.decode()}")
        return took, output

    def settle(self):
        """Wait for what was detached. Returns the CPU seconds of all that has ended so far."""
        with suppress(ChildProcessError):
            while True:
                os.wait()
        return os.times().children_user + os.times().children_system

    def peak_megabytes(self, command, **variables):
        """The largest sum of resident memory over the process and its children."""
        process, peak = self.start(command, **variables), 0
        while True:
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                peak = max(peak, sum(p.memory_info().rss for p in (root, *root.children(True))))
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=0.01)
                return peak / 1e6


@contextmanager
def sandbox(logs):
    adopt_orphans(True)
    with tempfile.TemporaryDirectory() as folder:
        yield Sandbox(Path(folder).resolve(), Path(logs).resolve())
