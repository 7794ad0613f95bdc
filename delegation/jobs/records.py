"""Each run's record and output file, and its state as the real process and files show it."""

import os
import time
from collections import Counter
from contextlib import suppress

import msgspec

from delegation.config import paths
from delegation.errors import UsageError
from delegation.phrases import plural
from delegation.system import files
from delegation.system.lock import is_held
from delegation.system.process import Process

RUNNING, STALLED, DONE = "running", "stalled", "done"
FAILED, INTERRUPTED, DEAD = "failed", "interrupted", "dead"
ACCEPTED, REJECTED = "accepted", "rejected"
KEEP_SECONDS = 7 * 86400
KEEP_JOBS = 200

# Each of these may have left half-written work.
_UNFINISHED = (STALLED, DEAD, INTERRUPTED)
_MENTION_SECONDS = 86400
_SPARE_BYTES = 4096
# Time for the runner to start and take its lock, and to act once a limit has passed.
_GRACE_SECONDS = 10


class Edited(msgspec.Struct):
    path: str
    added: int
    removed: int
    # False for a deleted, binary, lock or generated file.
    is_typed: bool


class Isolation(msgspec.Struct):
    """For a run that has a tree of its own."""

    # The user's checkout.
    root: str
    applies: bool
    verifies: bool
    checks: list[str] = []
    goals: list[str] = []
    allowed: list[str] = []
    rounds: int = 1
    tree: str = ""
    # What it began with and what would be applied, as Git trees in the job's own objects.
    base: str = ""
    result: str = ""
    round: int = 0
    edited: list[Edited] = []
    verdict: str = ""
    objections: list[str] = []
    remarks: list[str] = []
    held_back: list[str] = []
    conflict: str = ""

    @property
    def lines(self) -> int:
        """By its diff."""
        return sum(file.added + file.removed for file in self.edited if file.is_typed)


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
    # What we are doing while the delegate is not at work.
    step: str = ""
    reason: str = ""
    exit_code: int | None = None
    ended: float | None = None
    # The delegate's agent, and the ids of the sessions that it printed or whose logs are its own.
    agent: str = ""
    threads: list[str] = []
    logs: list[str] = []
    # Whether it added to a log that was there before it.
    resumed: bool = False
    # The agents' sessions from whose shell it was started.
    asked_by: list[str] = []
    # Whether its command plainly starts a delegate.
    is_delegate: bool = False
    isolation: Isolation | None = None
    # Processes that outlasted the delegate: those that we ended, and those that still run.
    ended_too: list[str] = []
    left_running: list[str] = []

    def file(self, suffix: str) -> str:
        return paths.data("jobs", f"{self.id}.{suffix}")

    @property
    def output(self) -> str:
        return self.file("log")

    @property
    def marker(self) -> str:
        """In the environment of all that it starts."""
        return f"{self.id}-{int(self.started)}"

    @property
    def is_applied(self) -> bool:
        return os.path.exists(self.file("applied"))

    def last_progress(self) -> float:
        return max(self.started, files.modified(self.output))

    def note_progress(self) -> None:
        """By this, other processes tell a live run from one whose runner is frozen."""
        with suppress(OSError):
            os.utime(self.output)

    def overlaps(self, other: "Job") -> bool:
        """Whether that is another run that was at work at some same moment."""
        now = time.time()
        is_other = other.id != self.id
        return (
            is_other
            and self.started <= (other.ended or now)
            and other.started <= (self.ended or now)
        )

    def ending(self) -> str:
        """In a few words, or nothing while it runs."""
        if self.status == RUNNING:
            return ""
        if self.isolation and self.isolation.verdict == REJECTED:
            return "was rejected"
        if self.status in (DONE, FAILED):
            return f"ended with exit {self.exit_code}"
        return {DEAD: "died", INTERRUPTED: "was interrupted"}.get(self.status, self.status)

    def save(self) -> None:
        content = msgspec.json.encode(self)
        try:
            files.replace(self.file("json"), content + b" " * _SPARE_BYTES)
        except OSError:
            # On a full disk, the blanks of the last one are room for how the run ended.
            with open(self.file("json"), "rb+") as record:
                record.write(content.ljust(files.size(self.file("json"))))

    def finish(self, status: str, exit_code: int, reason: str = "") -> None:
        self.status, self.exit_code, self.reason = status, exit_code, reason
        self.ended, self.step = time.time(), ""
        self.save()

    def delete(self, keeps_record: bool = False) -> None:
        # The record goes last: without it nothing would lead to the rest.
        kept = ("log", "message", "report", "objects", "applied", "lock", "stop", "seen")
        files.remove_all([self.file(suffix) for suffix in kept + ("json",) * (not keeps_record)])

    def flag(self, name: str) -> None:
        """Leave a mark for another process: `stop` for the runner, `seen` for the banner."""
        files.replace(self.file(name), b"", durable=False)


def read(job_id: str) -> Job:
    path = paths.data("jobs", f"{job_id}.json")
    try:
        return msgspec.json.decode(files.read(path) if job_id.isalnum() else b"", type=Job)
    except msgspec.DecodeError:
        raise UsageError(f"no job {job_id!r}; `delegation jobs` lists them") from None


def inspect(job_id: str) -> Job:
    """The record, corrected by what its runner and files show now."""
    job = read(job_id)
    if job.ended:
        return job
    if is_held(job.file("lock")):
        if not job.step and time.time() - job.last_progress() > job.idle + _GRACE_SECONDS:
            job.status, job.reason = STALLED, "it shows no progress"
        return job
    # The runner may have finished since the first look.
    job = read(job_id)
    if not job.ended and (
        job.process or job.step or abs(time.time() - job.started) > _GRACE_SECONDS
    ):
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


def prune(is_stored: bool = False) -> list[Job]:
    """Output holds code, so it is not kept for long. Returns the jobs that are.

    Until the history has what it needs of an old run, that one's record stays.
    """
    kept = []
    for number, job in enumerate(every()):
        if job.ended and (number >= KEEP_JOBS or time.time() - job.ended > KEEP_SECONDS):
            job.delete(keeps_record=not is_stored and bool(job.logs or job.isolation))
        else:
            kept.append(job)
    return kept


def needs_attention(job: Job) -> bool:
    recent = not job.ended or time.time() - job.ended < _MENTION_SECONDS
    return job.status in _UNFINISHED and recent and not os.path.exists(job.file("seen"))


def notice(jobs: list[Job]) -> str:
    counts = Counter(job.status for job in jobs if needs_attention(job))
    return " and ".join(plural(counts[s], f"{s} run") for s in _UNFINISHED if counts[s])
