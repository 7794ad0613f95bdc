"""Find and end the processes that we started, and never a stranger's."""

import os
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import psutil

from delegation.phrases import storable
from delegation.system.process import Process

MARKER_VARIABLE = "DELEGATION_JOB"
# Added to a marker for processes that work beside a delegate, and must outlast it.
BACKGROUND = "+"
ENDING_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")]
# psutil also lets these through when a process ends while its entries are being read.
GONE = (psutil.Error, OSError, IndexError, ValueError)
_SECONDS_TO_END = 3
# macOS moves start times when its clock is set, so there the name must help.
_START_TOLERANCE = 3600 if sys.platform == "darwin" else 0.005
# Servers that the user may have come to share.
_SHARED = ("tmux", "screen", "zellij", "ssh-agent", "gpg-agent")
_PR_SET_CHILD_SUBREAPER = 36


def identify(pid: int) -> Process:
    process = psutil.Process(pid)
    created = process.create_time()
    # Linux counts from boot, and the time of boot moves when the clock is set.
    created -= psutil.boot_time() if sys.platform == "linux" else 0
    return Process(pid, created, storable(process.name()))


def find(known: Process) -> psutil.Process | None:
    """Return the very process that was identified, if it still runs."""
    with suppress(*GONE):
        process = psutil.Process(known.pid)
        now = identify(known.pid)
        tolerance = _START_TOLERANCE if now.name == known.name else 0.005
        if abs(now.created - known.created) < tolerance and _runs(process):
            return process
    return None


def _runs(process: psutil.Process) -> bool:
    with suppress(*GONE):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def marker_of(process: psutil.Process) -> str:
    with suppress(*GONE):
        return process.environ().get(MARKER_VARIABLE, "")
    return ""


def adopt_orphans(adopts: bool) -> None:
    """Make what our children leave behind our own child on Linux, so that it stays in sight."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(adopts), 0, 0, 0)


def reap_orphans(own_child: int) -> None:
    """Collect adopted processes that have ended, which would otherwise seem to exist."""
    if sys.platform == "linux":
        with suppress(ChildProcessError):
            flags = os.WEXITED | os.WNOHANG | os.WNOWAIT
            while (ended := os.waitid(os.P_ALL, 0, flags)) and ended.si_pid != own_child:
                os.waitpid(ended.si_pid, 0)


def bytes_written(members: Iterable[psutil.Process]) -> int | None:
    """Return a count that changes when any of them writes, or None where the system has none."""
    total = 0
    for member in members:
        try:
            counters = member.io_counters()
        except AttributeError, psutil.AccessDenied:
            return None
        except GONE:
            continue
        total += getattr(counters, "write_chars", counters.write_bytes)
    return total


def find_marked_processes(
    marker: str, known: Iterable[Process] = (), with_background: bool = False
) -> set[psutil.Process]:
    """Find the other processes that are known or have the marker, with their descendants."""
    markers = {process: marker_of(process) for process in psutil.process_iter()}
    own = (process for process in markers if markers[process] == marker)
    members = _with_descendants([*own, *filter(None, map(find, known))])
    background = _with_descendants(p for p in markers if markers[p] == marker + BACKGROUND)
    members = members | background if with_background else members - background
    return {member for member in members if member.pid != os.getpid() and _runs(member)}


def _with_descendants(parents: Iterable[psutil.Process]) -> set[psutil.Process]:
    found = set(parents)
    for parent in list(found):
        with suppress(*GONE):
            found.update(parent.children(recursive=True))
    return found


def _is_shared(process: psutil.Process) -> bool:
    with suppress(*GONE):
        is_ours = process.cmdline()[-1:] in (["delegation.watcher"], ["delegation.ingest"])
        return is_ours or process.name().lower().startswith(_SHARED)
    return False


def _label(process: psutil.Process) -> str:
    with suppress(*GONE):
        return f"{storable(process.name())} (pid {process.pid})"
    return f"pid {process.pid}"


class EndedProcesses(NamedTuple):
    ended: list[str]
    # Spared, or beyond our power.
    left: list[str]


def end_tree(
    marker: str, known: Iterable[Process] = (), with_background: bool = True
) -> EndedProcesses:
    known = list(known)
    labels: dict[psutil.Process, str] = {}
    members: set[psutil.Process] = set()
    spared: set[psutil.Process] = set()
    # Asked first, then forced, and forced again for whatever they started meanwhile.
    for end in (psutil.Process.terminate, psutil.Process.kill, psutil.Process.kill):
        members = set(filter(_runs, members))
        members |= find_marked_processes(marker, known, with_background)
        labels |= {member: _label(member) for member in members}
        for server in filter(_is_shared, members):
            with suppress(*GONE):
                spared |= {server, *server.children(recursive=True)}
        members -= spared
        for member in members:
            with suppress(*GONE):
                end(member)
        for _ in range(_SECONDS_TO_END * 50):
            if not any(map(_runs, members)):
                break
            time.sleep(0.02)
        if not members:
            break
    left = sorted(label for member, label in labels.items() if _runs(member))
    return EndedProcesses(sorted(set(labels.values()) - set(left)), left)


def open_paths(processes: set[psutil.Process]) -> set[str]:
    found: set[str] = set()
    for process in processes:
        with suppress(*GONE):
            found.update(file.path for file in process.open_files())
    return found
