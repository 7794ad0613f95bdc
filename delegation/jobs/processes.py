"""Find and end a run's processes, and never a stranger's."""

import os
import signal
import sys
import time
from contextlib import suppress

import psutil

from delegation.jobs.records import Job, Process

MARKER_VARIABLE = "DELEGATION_JOB"
ENDING_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")]
# psutil also lets these through when a process ends while its entries are being read.
GONE = (psutil.Error, OSError, IndexError, ValueError)
_SECONDS_TO_END = 3


def identify(pid: int) -> Process:
    created = psutil.Process(pid).create_time()
    # Linux counts from boot, and the time of boot moves when the clock is set.
    return Process(pid, created - psutil.boot_time() if sys.platform == "linux" else created)


def find(known: Process) -> psutil.Process | None:
    """The very process that was identified, if it still runs."""
    with suppress(*GONE):
        process = psutil.Process(known.pid)
        if abs(identify(known.pid).created - known.created) < 0.005 and _runs(process):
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


def tree(job: Job) -> set[psutil.Process]:
    """The command and all that it started, also what has since left its session or its parent."""
    members = {p for p in psutil.process_iter() if marker_of(p) == job.marker}
    if job.process and (root := find(job.process)):
        members.add(root)
    for member in list(members):
        with suppress(*GONE):
            members.update(member.children(recursive=True))
    return {member for member in members if member.pid != os.getpid() and _runs(member)}


def end_tree(job: Job) -> None:
    members: set[psutil.Process] = set()
    # Asked first, then forced, and forced again for whatever they started meanwhile.
    for end in (psutil.Process.terminate, psutil.Process.kill, psutil.Process.kill):
        members = set(filter(_runs, members)) | tree(job)
        for member in members:
            with suppress(*GONE):
                end(member)
        for _ in range(_SECONDS_TO_END * 50):
            if not any(map(_runs, members)):
                break
            time.sleep(0.02)
        if not members:
            return


def open_paths(processes: set[psutil.Process]) -> set[str]:
    found: set[str] = set()
    for process in processes:
        with suppress(*GONE):
            found.update(file.path for file in process.open_files())
    return found
