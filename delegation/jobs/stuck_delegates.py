"""Find this user's delegates that we did not start, that can hang, and that show no progress."""

import os
import stat
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

from delegation import agents
from delegation.phrases import duration
from delegation.system import files, processes

# A working delegate opens its log well within this.
_SECONDS_TO_LOG = 2
_SECONDS_BETWEEN_LOOKS = 1.5
_RUNTIMES = ("node", "bun", "sh", "bash", "python")


class StuckDelegate(NamedTuple):
    pid: int
    started: float
    reason: str
    command: str


def find(idle: float) -> list[StuckDelegate]:
    # A run that is just ending has closed its log too, so only one seen twice is stuck.
    suspects = {stray.pid for stray in _look(idle)}
    if not suspects:
        return []
    time.sleep(_SECONDS_BETWEEN_LOOKS)
    return [stray for stray in _look(idle) if stray.pid in suspects]


def _look(idle: float) -> list[StuckDelegate]:
    user = psutil.Process().username()
    commands: dict[psutil.Process, str] = {}
    for process in psutil.process_iter():
        with suppress(*processes.GONE):
            command = _hanging_command(process.cmdline())
            if command and process.username() == user and not processes.marker_of(process):
                commands[process] = command
    strays = []
    for process, command in commands.items():
        # npm's launcher and the program that it starts are one run.
        with suppress(*processes.GONE):
            if process.parent() not in commands and (reason := _stuck(process, idle)):
                strays.append(StuckDelegate(process.pid, process.create_time(), reason, command))
    return strays


def _hanging_command(argv: list[str]) -> str:
    if argv[1:] and os.path.basename(argv[0]).lower().startswith(_RUNTIMES):
        argv = argv[1:]
    program = os.path.basename(argv[0]).lower() if argv else ""
    return agents.hanging_command(program.partition(".")[0].partition("-")[0], argv[1:])


def _stuck(process: psutil.Process, idle: float) -> str:
    family = {process, *process.children(recursive=True)}
    age = time.time() - process.create_time()
    logs = [path for path in processes.open_paths(family) if path.endswith(".jsonl")]
    if times := list(filter(None, map(files.modified, logs))):
        quiet = min(age, time.time() - max(times))
        return f"its log has not grown for {duration(quiet)}" if quiet > idle else ""
    if age > idle:
        return f"no log after {duration(age)}"
    # An ephemeral run keeps no log, but talks to its model.
    if age < _SECONDS_TO_LOG or any(member.net_connections() for member in family):
        return ""
    waits = _may_wait_on_input(process)
    return f"no log after {duration(age)}; it may be waiting on standard input" if waits else ""


def _may_wait_on_input(process: psutil.Process) -> bool:
    try:
        kind = os.stat(f"/proc/{process.pid}/fd/0").st_mode
    except OSError:
        # Only Linux shows another process's input.
        return True
    return stat.S_ISFIFO(kind) or stat.S_ISSOCK(kind)
