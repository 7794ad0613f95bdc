"""Count the lines that runs have written, and put that into words."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from delegation import faults
from delegation.errors import DelegationError
from delegation.jobs import records
from delegation.jobs.records import DONE, Job
from delegation.phrases import listing, plural

# The history is imported where it is used, since a run with no log never needs it.
if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger
    from delegation.queries.run_work import Work

MAX_FILES = 30


def lines_of(jobs: list[Job]) -> list[int | None]:
    """Count each run's lines. None is for a count that failed, so that runs can still be listed."""
    counted: dict[str, int] = {}
    if logged := [job for job in jobs if job.logs]:
        from delegation.ingest.update import update
        from delegation.queries import run_work

        with suppress(DelegationError):
            counted = run_work.lines_of(logged, update().ledger)
    return [
        counted.get(job.id, job.isolation.lines if job.isolation and job.ended else None)
        for job in jobs
    ]


class LineCounter:
    """Counts the lines of one run."""

    def __init__(self) -> None:
        self._counted: tuple[Ledger, Work] | None = None
        # What the latest count was made of.
        self._source: object = None

    def count_ahead(self, job: Job) -> None:
        """Count while the work is being judged, so that the verdict need not wait for it."""
        if job.logs and job.step and self._source != (job.process, job.logs):
            # The summary tries again, and reports the error.
            with suppress(Exception):
                self._count(job)

    def _count(self, job: Job) -> tuple[Ledger, Work]:
        from delegation.ingest.update import update
        from delegation.queries import run_work

        if self._source != (job.process, job.logs) or not self._counted:
            self._source, self._counted = (job.process, job.logs), None
            ledger = update().ledger
            self._counted = ledger, run_work.of(job, ledger)
        return self._counted

    def describe(self, job: Job) -> list[str]:
        """Say what an ended run wrote."""
        plan = job.isolation
        if not job.logs and plan:
            if plan.edited:
                return [f"Wrote {plural(plan.lines, 'line')}, by its diff."]
            others = (plan.changed_meanwhile, plan.other_worktrees, plan.build_output)
            has_more = job.has_unapplied_work or plan.has_changes or any(others)
            return [] if has_more or not plan.round else ["It changed nothing."]
        if not job.logs:
            succeeded = "It succeeded but wrote nothing that we can count"
            lead = succeeded if job.status == DONE else "Wrote 0 lines"
            return [f"{lead}: no agent log belongs to this run."]
        try:
            return _describe_logged(job, *self._count(job))
        except Exception as error:
            # The run's own result matters more than our count of it.
            faults.record("run", error, disables_gate=False)
            return [f"Its lines could not be counted: {faults.describe(error)}"]


def _describe_logged(job: Job, ledger: Ledger, done: Work) -> list[str]:
    from delegation.queries import run_work

    lines = [f"Wrote {plural(done.lines, 'line')} in {plural(len(done.files), 'file')}."]
    if job.status == DONE and not done.lines:
        lines = ["It succeeded but wrote nothing (0 lines)."]
    if refused := done.refused_writes:
        advice = "" if done.lines else " Check its sandbox and approval settings."
        lines.append(
            f"{refused} {'patch' if refused == 1 else 'patches'} declined or failed.{advice}"
        )
    if done.files and not job.isolation:
        lines.append(f"Files: {_from(job.cwd, done.files)}")
        for other in filter(job.overlaps, records.every()):
            if other.logs and not other.isolation:
                shared = [path for path in run_work.of(other, ledger).files if path in done.files]
                clash = f"Run {other.id} wrote {_from(job.cwd, shared)} at the same time"
                lines += [f"{clash}, so check that. --worktree keeps runs apart."] if shared else []
    return lines


def _from(folder: str, paths: list[str]) -> str:
    prefix = folder.replace(os.sep, "/") + "/"
    return listing([path.removeprefix(prefix) for path in paths], MAX_FILES)
