"""The process that starts a run's command and sees it to its end.

It is apart from `delegation run`, so that even `kill -9` of that leaves nothing running.
"""

import os
import shutil
import signal
import subprocess
import sys
import time

from delegation.jobs import processes, records
from delegation.jobs.processes import ENDING_SIGNALS
from delegation.jobs.progress import Progress
from delegation.jobs.records import DEAD, DONE, FAILED, INTERRUPTED, STALLED, Job
from delegation.phrases import duration
from delegation.system.files import open_private
from delegation.system.lock import Lock

LIMIT_EXIT_CODE = 124

_POLL_SECONDS = 0.1
_Ending = tuple[str, int, str]


def keep(job: Job, command: list[str]) -> None:
    for number in ENDING_SIGNALS:
        signal.signal(number, lambda *_: job.flag("stop"))
    progress = Progress(job, command)
    try:
        with open(job.output, "ab", opener=open_private) as output:
            child = subprocess.Popen(
                [shutil.which(command[0]) or command[0], *command[1:]],
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, processes.MARKER_VARIABLE: job.marker},
                start_new_session=True,
            )
    except OSError as error:
        code = 127 if isinstance(error, FileNotFoundError) else 126
        job.finish(FAILED, code, f"{job.program} could not be started: {error.strerror}")
        return
    try:
        job.process = processes.identify(child.pid)
        job.save()
        ending = _watch(job, child, progress)
    finally:
        processes.end_tree(job)
    progress.logs_grew()
    job.finish(*ending)


def _watch(job: Job, child: "subprocess.Popen[bytes]", progress: Progress) -> _Ending:
    # The monotonic clock stands still while the machine sleeps, as the delegate does.
    began = progressed = looked = time.monotonic()
    while True:
        try:
            return _exited(child.wait(_POLL_SECONDS))
        except subprocess.TimeoutExpired:
            now = time.monotonic()
        if progress.output_grew():
            progressed = now
        if now - looked > min(5, job.idle / 4) or now - progressed > job.idle:
            known = (job.thread, job.logs)
            progressed = now if progress.logs_grew() else progressed
            looked = now
            if (job.thread, job.logs) != known:
                job.save()
        if os.path.exists(job.file("stop")):
            return INTERRUPTED, 130, "it was told to stop"
        if job.callers and not processes.find(job.callers[0]):
            return DEAD, 1, "its `delegation run` was killed"
        if not all(map(processes.find, job.callers[1:])):
            return INTERRUPTED, 129, "its caller ended; only --detach outlives that"
        if now - began > job.timeout:
            return FAILED, LIMIT_EXIT_CODE, f"it reached the timeout of {duration(job.timeout)}"
        if now - progressed > job.idle:
            reason = f"it was idle: no progress in its output or log for {duration(job.idle)}"
            return STALLED, LIMIT_EXIT_CODE, reason


def _exited(code: int) -> _Ending:
    if code >= 0:
        return FAILED if code else DONE, code, ""
    return (
        INTERRUPTED if -code in ENDING_SIGNALS else FAILED,
        128 - code,
        f"signal {-code} ended it",
    )


if __name__ == "__main__":
    kept = records.read(sys.argv[1])
    with Lock(kept.file("lock"), timeout=5):
        keep(kept, sys.argv[2:])
