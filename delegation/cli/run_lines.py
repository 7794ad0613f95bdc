"""Count the lines that runs have written, for their summaries and for `jobs`."""

from contextlib import suppress

from delegation import faults
from delegation.cli.output import print_verbatim, say
from delegation.errors import DelegationError
from delegation.ingest.update import UpdateOptions, update
from delegation.jobs import records
from delegation.jobs.records import Job
from delegation.queries import run_work
from delegation.queries.ledger import Ledger
from delegation.queries.run_work import RunWrites
from delegation.views import run_summary


def lines_of(jobs: list[Job]) -> list[int | None]:
    """Count each run's lines. None is for a count that failed, so that runs can still be listed."""
    counted: dict[str, int] = {}
    if logged := [job for job in jobs if job.logs]:
        with suppress(DelegationError):
            counted = run_work.lines_of(logged, update(UpdateOptions()).ledger)
    return [
        counted.get(job.id, job.isolation.lines if job.isolation and job.ended else None)
        for job in jobs
    ]


class LineCounter:
    """Counts the lines of one run."""

    def __init__(self) -> None:
        self._counted: tuple[Ledger, RunWrites] | None = None
        # What the latest count was made of.
        self._source: object = None

    def count_ahead(self, job: Job) -> None:
        """Count while the work is being judged, so that the verdict need not wait for it."""
        if job.logs and job.step and self._source != (job.process, job.logs):
            # The summary tries again, and reports the error.
            with suppress(Exception):
                self._count(job)

    def _count(self, job: Job) -> tuple[Ledger, RunWrites]:
        if self._source != (job.process, job.logs) or not self._counted:
            self._source, self._counted = (job.process, job.logs), None
            ledger = update(UpdateOptions()).ledger
            self._counted = ledger, run_work.of(job, ledger)
        return self._counted

    def print_summary(self, job: Job) -> None:
        """Print the summary of an ended run."""
        for line in run_summary.render(job, self._describe(job)):
            (print_verbatim if isinstance(line, run_summary.Verbatim) else say)(line)

    def _describe(self, job: Job) -> list[str]:
        if not job.logs:
            return run_summary.written_without_log(job)
        try:
            ledger, work = self._count(job)
            return run_summary.written(job, work, _shared_files(job, ledger, work))
        except Exception as error:
            # The run's own result matters more than our count of it.
            faults.record("run", error, disables_gate=False)
            return [f"Its lines could not be counted: {faults.describe(error)}"]


def _shared_files(job: Job, ledger: Ledger, work: RunWrites) -> dict[str, list[str]]:
    """Find the files that other runs wrote in the same checkout at the same time, by run."""
    shared = {}
    for other in filter(job.overlaps, records.every()) if work.files and not job.isolation else ():
        if other.logs and not other.isolation:
            shared[other.id] = [p for p in run_work.of(other, ledger).files if p in work.files]
    return {run: paths for run, paths in shared.items() if paths}
