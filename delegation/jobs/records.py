"""Each run's record and output file, and its state as the real process and files show it."""

import os
import time
from collections import Counter

import msgspec

from delegation.config import paths
from delegation.errors import UsageError
from delegation.phrases import plural
from delegation.system import files
from delegation.system.lock import is_held

RUNNING, STALLED, DONE = "running", "stalled", "done"
FAILED, INTERRUPTED, DEAD = "failed", "interrupted", "dead"
KEEP_SECONDS = 7 * 86400
KEEP_JOBS = 200

_MENTION_SECONDS = 86400
# Time for the keeper to start and take its lock, and to act once a limit has passed.
_GRACE_SECONDS = 10


class Process(msgspec.Struct):
    """An id alone could be a stranger's by now."""

    pid: int
    created: float


class Job(msgspec.Struct):
    id: str
    # The program's name only: its arguments can hold a brief.
    program: str
    cwd: str
    started: float
    timeout: float
    idle: float
    # Processes whose end is this run's end. Empty if it is detached.
    callers: list[Process] = []
    process: Process | None = None
    status: str = RUNNING
    reason: str = ""
    exit_code: int | None = None
    ended: float | None = None
    thread: str = ""
    logs: list[str] = []
    # Whether it added to a log that was there before it.
    resumed: bool = False
    # The agents' sessions from whose shell it was started.
    asked_by: list[str] = []
    # Whether its command plainly starts a delegate.
    is_delegate: bool = False

    def file(self, suffix: str) -> str:
        return paths.data("jobs", f"{self.id}.{suffix}")

    @property
    def output(self) -> str:
        return self.file("log")

    @property
    def marker(self) -> str:
        """In the environment of all that it starts."""
        return f"{self.id}-{self.started!r}"

    def last_progress(self) -> float:
        return max(self.started, *map(files.modified, (self.output, *self.logs)))

    def ending(self) -> str:
        """In a few words, or nothing while it runs."""
        if self.status == RUNNING:
            return ""
        if self.status in (DONE, FAILED):
            return f"ended with exit {self.exit_code}"
        return {DEAD: "died", INTERRUPTED: "was interrupted"}.get(self.status, self.status)

    def save(self) -> None:
        files.replace(self.file("json"), msgspec.json.encode(self))

    def finish(self, status: str, exit_code: int, reason: str = "") -> None:
        self.status, self.exit_code, self.reason = status, exit_code, reason
        self.ended = time.time()
        self.save()

    def delete(self) -> None:
        # The record goes last: without it nothing would lead to the rest.
        for suffix in ("log", "lock", "stop", "seen", "json"):
            files.remove(self.file(suffix))

    def flag(self, name: str) -> None:
        """Leave a mark for another process: `stop` for the keeper, `seen` for the banner."""
        files.replace(self.file(name), b"", durable=False)


def read(job_id: str) -> Job:
    path = paths.data("jobs", f"{job_id}.json")
    try:
        return msgspec.json.decode(files.read(path) if job_id.isalnum() else b"", type=Job)
    except msgspec.DecodeError:
        raise UsageError(f"no job {job_id!r}; `delegation jobs` lists them") from None


def inspect(job_id: str) -> Job:
    """The record, corrected by what its keeper and files show now."""
    job = read(job_id)
    if job.ended:
        return job
    if is_held(job.file("lock")):
        if time.time() - job.last_progress() > job.idle + _GRACE_SECONDS:
            job.status, job.reason = STALLED, "it shows no progress"
        return job
    # The keeper may have finished since the first look.
    job = read(job_id)
    if not job.ended and (job.process or abs(time.time() - job.started) > _GRACE_SECONDS):
        job.status, job.reason, job.exit_code = DEAD, "the process that watched it is gone", 1
        job.ended = job.last_progress()
    return job


def every() -> list[Job]:
    """Newest first."""
    folder = paths.data("jobs")
    jobs = []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.endswith(".json"):
            try:
                jobs.append(inspect(name.removesuffix(".json")))
            except (UsageError, OSError):
                continue
    return sorted(jobs, key=lambda job: -job.started)


def prune() -> None:
    """Output holds code, so it is not kept for long."""
    ended = [job for job in every() if job.ended]
    for number, job in enumerate(ended):
        if number >= KEEP_JOBS or time.time() - (job.ended or 0) > KEEP_SECONDS:
            job.delete()


def needs_attention(job: Job) -> bool:
    recent = not job.ended or time.time() - job.ended < _MENTION_SECONDS
    return job.status in (STALLED, DEAD) and recent and not os.path.exists(job.file("seen"))


def notice(jobs: list[Job]) -> str:
    counts = Counter(job.status for job in jobs if needs_attention(job))
    return " and ".join(plural(counts[s], f"{s} run") for s in (STALLED, DEAD) if counts[s])
