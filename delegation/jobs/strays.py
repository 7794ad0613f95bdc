"""Find this user's `codex exec` processes that we did not start and that show no progress."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

from delegation.jobs import processes
from delegation.policy.phrases import duration
from delegation.state import files

# A working Codex opens its log well within this.
_SECONDS_TO_LOG = 2
_RUNTIMES = ("node", "bun", "sh", "bash", "python")


class Stray(NamedTuple):
    pid: int
    started: float
    reason: str


def find(idle: float) -> list[Stray]:
    user = psutil.Process().username()
    candidates = {
        process.pid: process
        for process in psutil.process_iter(["cmdline", "username", "ppid"])
        if process.info["username"] == user
        and _is_codex_exec(process.info["cmdline"] or [])
        and not processes.marker_of(process)
    }
    strays = []
    for process in candidates.values():
        # npm's launcher and the program that it starts are one run.
        with suppress(psutil.Error):
            if process.info["ppid"] not in candidates and (reason := _stuck(process, idle)):
                strays.append(Stray(process.pid, process.create_time(), reason))
    return strays


def _is_codex_exec(argv: list[str]) -> bool:
    names = [os.path.basename(word).lower() for word in argv[:2]]
    start = 1 if names[1:] and names[0].startswith(_RUNTIMES) else 0
    is_codex = bool(names) and names[start].partition(".")[0].partition("-")[0] == "codex"
    return is_codex and not {"exec", "e"}.isdisjoint(argv[start + 1 :])


def _stuck(process: psutil.Process, idle: float) -> str:
    family = {process, *process.children(recursive=True)}
    age = time.time() - process.create_time()
    logs = [path for path in processes.open_paths(family) if path.endswith(".jsonl")]
    if times := [signature[1] / 1e9 for signature in map(files.signature, logs) if signature]:
        quiet = min(age, time.time() - max(times))
        return f"its log has not grown for {duration(quiet)}" if quiet > idle else ""
    # An ephemeral run keeps no log, but talks to its model.
    if age < _SECONDS_TO_LOG or (age < idle and any(p.net_connections() for p in family)):
        return ""
    return f"no log after {duration(age)}; it may be waiting on standard input"
