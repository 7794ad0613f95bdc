"""See one command of a run to its end."""

import os
import shutil
import subprocess
import tempfile
import time
from typing import NamedTuple

from delegation.config import paths
from delegation.jobs import output
from delegation.jobs.output import OutputReader
from delegation.jobs.own_logs import LogFinder
from delegation.jobs.records import DEAD, DONE, FAILED, INTERRUPTED, STALLED, Job
from delegation.phrases import duration
from delegation.system import processes
from delegation.system.processes import ENDING_SIGNALS

LIMIT_EXIT_CODE = 124

_POLL_SECONDS = 0.1
_SECONDS_BETWEEN_LOOKS = 2


class RunEnding(NamedTuple):
    status: str
    exit_code: int
    reason: str = ""


class EndedError(Exception):
    """The run must end now, at whatever step it is."""

    def __init__(self, *ending: object) -> None:
        self.ending = RunEnding._make(ending)


class Monitor:
    def __init__(self, job: Job) -> None:
        self._job = job
        # The monotonic clock stands still while the machine sleeps, as the delegate does.
        self._began = time.monotonic()

    def check(self) -> None:
        """Raise EndedError if the run is no longer wanted."""
        job = self._job
        if os.path.exists(job.file("stop")):
            raise EndedError(INTERRUPTED, 130, "it was told to stop")
        if job.callers and not processes.find(job.callers[0]):
            raise EndedError(DEAD, 1, "its `delegation run` was killed")
        if not all(map(processes.find, job.callers[1:])):
            raise EndedError(INTERRUPTED, 129, "its caller ended; only --detach outlives that")
        if time.monotonic() - self._began > job.timeout:
            reason = f"it reached the timeout of {duration(job.timeout)}"
            raise EndedError(FAILED, LIMIT_EXIT_CODE, reason)

    def run(
        self, command: list[str], brief: bytes, cwd: str, variables: dict[str, str]
    ) -> RunEnding:
        job = self._job
        logs = LogFinder(job, command, brief, job.isolation.tree if job.isolation else cwd)
        processes.adopt_orphans(True)
        try:
            child = self._start(command, brief, cwd, variables)
        except OSError as error:
            code = 127 if isinstance(error, FileNotFoundError) else 126
            return RunEnding(FAILED, code, f"{job.program} could not be started: {error.strerror}")
        assert child.stdout and child.stderr
        printed = OutputReader(job, child.stdout, child.stderr)
        try:
            job.process, job.step = processes.identify(child.pid), ""
            job.note_progress()
            job.save()
            return self._wait_for_exit(child, printed, logs)
        except EndedError as error:
            return error.ending
        finally:
            has_exited = child.poll() is not None
            ended, job.left_running = processes.end_tree(
                job.marker, [processes.identify(os.getpid())], with_background=False
            )
            job.ended_too += ended if has_exited else []
            processes.adopt_orphans(False)
            printed.close()
            logs.look(printed.session_ids, is_last=True)

    def _start(
        self, command: list[str], brief: bytes, cwd: str, variables: dict[str, str]
    ) -> subprocess.Popen[bytes]:
        with tempfile.TemporaryFile(dir=paths.data()) as given:
            given.write(brief)
            given.seek(0)
            return subprocess.Popen(
                [shutil.which(command[0], path=variables.get("PATH")) or command[0], *command[1:]],
                bufsize=0,
                stdin=given if brief else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=cwd,
                env={**variables, processes.MARKER_VARIABLE: self._job.marker},
                start_new_session=True,
            )

    def _wait_for_exit(
        self, child: subprocess.Popen[bytes], printed: OutputReader, logs: LogFinder
    ) -> RunEnding:
        job, size = self._job, 0
        progressed = looked = time.monotonic()
        while True:
            try:
                return _exited(child.wait(_POLL_SECONDS))
            except subprocess.TimeoutExpired:
                now = time.monotonic()
            processes.reap_orphans(child.pid)
            if printed.size != size:
                size, progressed = printed.size, now
            if (
                now - looked > min(_SECONDS_BETWEEN_LOOKS, job.idle / 4)
                or now - progressed > job.idle
            ):
                known = (len(job.threads), len(job.logs))
                progressed = now if logs.look(printed.session_ids) else progressed
                if progressed > looked:
                    job.note_progress()
                if (len(job.threads), len(job.logs)) != known:
                    job.save()
                looked = now
            self.check()
            if size > output.MAX_BYTES:
                return RunEnding(
                    FAILED, LIMIT_EXIT_CODE, f"it printed over {output.MAX_BYTES >> 30} GiB"
                )
            if now - progressed > job.idle:
                reason = f"it was idle: no progress in its output or log for {duration(job.idle)}"
                return RunEnding(STALLED, LIMIT_EXIT_CODE, reason)


def _exited(code: int) -> RunEnding:
    if code >= 0:
        return RunEnding(FAILED if code else DONE, code)
    status = INTERRUPTED if -code in ENDING_SIGNALS else FAILED
    return RunEnding(status, 128 - code, f"signal {-code} ended it")
