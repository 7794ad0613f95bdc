"""Each run's record and output file, and its state as the real process and files show it."""

import os
import time
from collections import Counter
from contextlib import suppress

import msgspec

from delegation.cache import idle_trees
from delegation.config import paths
from delegation.errors import UsageError
from delegation.phrases import listing, plural
from delegation.system import files
from delegation.system.lock import is_held
from delegation.system.process import Process

RUNNING, STALLED, DONE = "running", "stalled", "done"
FAILED, INTERRUPTED, DEAD = "failed", "interrupted", "dead"
ACCEPTED, REVIEW, REJECTED = "accepted", "review", "rejected"
KEEP_SECONDS = 7 * 86400
KEEP_JOBS = 200

# Each of these may have left half-written work.
_UNFINISHED = (STALLED, DEAD, INTERRUPTED)
_MENTION_SECONDS = 86400
_REMINDER_SECONDS = 5 * 86400
_OUTPUT_FILES = ("log", "message", "report", "request", "lock", "stop", "seen")
_RECORD_FILES = ("applied", "continued", "json")
_SPARE_BYTES = 4096
# Time for the runner to start and take its lock, and to act once a limit has passed.
_GRACE_SECONDS = 10


class EditedFile(msgspec.Struct):
    path: str
    added: int
    removed: int
    # False for a deleted, binary, lock or generated file.
    is_typed: bool


class TreeRun(msgspec.Struct):
    """The terms and the outcome of a run that has a tree of its own."""

    # The user's checkout.
    root: str
    applies: bool
    verifies: bool
    checks: list[str] = []
    goals: list[str] = []
    allowed: list[str] = []
    rounds: int = 1
    # The run whose work this one goes on with.
    continues: str = ""
    # The user's branch when it began, which is empty on a detached HEAD.
    branch: str | None = None
    tree: str = ""
    tree_set: str = ""
    # The delegate's session in the latest round.
    session: str = ""
    # The changed files before and after the work, as Git trees in the job's own objects.
    base: str = ""
    result: str = ""
    files: list[str] = []
    round: int = 0
    # What this run changed, without any earlier run's work.
    edited: list[EditedFile] = []
    # What else the delegate left: what we keep, output that we do not, and folders elsewhere.
    kept: list[str] = []
    build_output: list[str] = []
    other_worktrees: list[str] = []
    # The files that changed in the user's checkout while the delegate worked.
    changed_meanwhile: list[str] = []
    verdict: str = ""
    counts: str = ""
    # Why it is rejected or needs a review, and what else is worth knowing.
    objections: list[str] = []
    remarks: list[str] = []
    # Its changes to the scorecard itself, which only the user can allow.
    card_changes: list[str] = []
    changes_dependencies: bool = False
    conflict: str = ""
    is_on_other_branch: bool = False

    @property
    def has_changes(self) -> bool:
        return bool(self.result) and self.result != self.base

    @property
    def lines(self) -> int:
        """Count the lines that it wrote, by its diff."""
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
    isolation: TreeRun | None = None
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
        """Return the mark that is in the environment of all that it starts."""
        return f"{self.id}-{int(self.started)}"

    @property
    def is_applied(self) -> bool:
        return os.path.exists(self.file("applied"))

    @property
    def verdict(self) -> str:
        """Return the verdict once it has ended. A review ends when work is applied or discarded."""
        given = self.isolation.verdict if self.isolation and self.ended else ""
        if given == REVIEW and self.is_applied:
            return ACCEPTED
        return REJECTED if given == REVIEW and not os.path.isdir(self.file("objects")) else given

    @property
    def continued_by(self) -> str:
        """Return the run that has taken this one's work over, if any."""
        return files.read(self.file("continued")).decode()

    @property
    def session(self) -> str:
        """Return the delegate's session to resume."""
        return (self.isolation and self.isolation.session) or next(iter(self.threads), "")

    @property
    def unsaved_tree(self) -> str:
        """Return the delegate's tree, if that still holds work that is saved nowhere else."""
        plan = self.isolation
        marker = paths.trees(plan.tree_set, paths.UNSAVED) if plan and plan.tree_set else ""
        return plan.tree if plan and marker and files.read(marker) == self.id.encode() else ""

    @property
    def has_unapplied_work(self) -> bool:
        """Say whether it has ended, and deleting it would lose some of the delegate's work."""
        if not (self.ended and self.isolation):
            return False
        is_taken = self.is_applied or bool(self.continued_by)
        is_saved = self.isolation.has_changes and os.path.isdir(self.file("objects"))
        has_more = bool(self.unsaved_tree) or os.path.isdir(self.file("kept"))
        return (is_saved and not is_taken) or has_more

    def last_progress(self) -> float:
        return max(self.started, files.modified(self.output))

    def note_progress(self) -> None:
        """Record progress, by which other processes tell a live run from one that is frozen."""
        with suppress(OSError):
            os.utime(self.output)

    def overlaps(self, other: Job) -> bool:
        """Say whether that is another run that was at work at some same moment."""
        now = time.time()
        is_other = other.id != self.id
        return (
            is_other
            and self.started <= (other.ended or now)
            and other.started <= (self.ended or now)
        )

    def ending(self) -> str:
        """Say in a few words how it ended, or nothing while it runs."""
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

    def discard_work(self) -> None:
        """Delete all that is kept of the delegate's work."""
        if self.isolation and self.unsaved_tree:
            idle_trees.remove(paths.trees(self.isolation.tree_set))
        files.remove_paths([self.file("objects"), self.file("kept")])

    def delete(self, keeps_record: bool = False) -> None:
        self.discard_work()
        # The record goes last: without it nothing would lead to the rest.
        suffixes = _OUTPUT_FILES + (() if keeps_record else _RECORD_FILES)
        files.remove_paths([self.file(suffix) for suffix in suffixes])

    def flag(self, name: str) -> None:
        """Leave a mark for another process: `stop` for the runner, `seen` for the banner."""
        files.replace(self.file(name), b"", durable=False)


def read(job_id: str) -> Job:
    path = paths.data("jobs", f"{job_id}.json")
    try:
        return msgspec.json.decode(files.read(path) if job_id.isalnum() else b"", type=Job)
    except msgspec.DecodeError:
        raise UsageError(f"no job {job_id!r}; `delegation jobs` lists them") from None


def read_with_live_status(job_id: str) -> Job:
    """Return the record, corrected by what its runner and files show now."""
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
    """List all runs, the newest first."""
    folder = paths.data("jobs")
    jobs = []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.endswith(".json"):
            try:
                jobs.append(read_with_live_status(name.removesuffix(".json")))
            except UsageError, OSError:
                continue
    return sorted(jobs, key=lambda job: -job.started)


def prune(is_stored: bool = False) -> list[Job]:
    """Delete old runs, since their output holds code, and return the rest.

    A run with unapplied work is never deleted.
    Until the history has what it needs of an old run, that one's record stays.
    """
    kept = []
    for number, job in enumerate(every()):
        is_old = job.ended and (number >= KEEP_JOBS or time.time() - job.ended > KEEP_SECONDS)
        if is_old and not job.has_unapplied_work:
            job.delete(keeps_record=not is_stored and bool(job.logs or job.isolation))
        else:
            kept.append(job)
    return kept


def needs_attention(job: Job) -> bool:
    recent = not job.ended or time.time() - job.ended < _MENTION_SECONDS
    return job.status in _UNFINISHED and recent and not os.path.exists(job.file("seen"))


def banner_notice(jobs: list[Job]) -> str:
    """Name the runs that the banner should mention."""
    counts = Counter(job.status for job in jobs if needs_attention(job))
    parts = [plural(counts[status], f"{status} run") for status in _UNFINISHED if counts[status]]
    old = (job for job in jobs if job.ended and time.time() - job.ended > _REMINDER_SECONDS)
    if waiting := sum(job.has_unapplied_work for job in old):
        parts.append(f"{plural(waiting, 'older run')} with unapplied work to apply or discard")
    return " and ".join(parts)


def warning_of_loss(jobs: list[Job]) -> str:
    """Return a sentence that names the unapplied work which deleting these runs would delete."""
    ids = [job.id for job in jobs if job.has_unapplied_work]
    runs = f"{'run' if len(ids) == 1 else 'runs'} {listing(ids)}"
    return f"The unapplied work of {runs} is deleted too." if ids else ""
