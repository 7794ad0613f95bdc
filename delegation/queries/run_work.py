"""What a run's delegate wrote."""

from typing import NamedTuple

from delegation.agents.listing import DATABASE
from delegation.counting.paths import normalize
from delegation.derived.authors import with_launch_details_sql
from delegation.history.changes import NEVER
from delegation.jobs.records import Job
from delegation.phrases import storable
from delegation.queries.ledger import Ledger


class RunWrites(NamedTuple):
    lines: int
    files: list[str]
    refused_writes: int


_RUNS = "run, since BIGINT, until BIGINT, log, threads, folder"


def of(job: Job, ledger: Ledger) -> RunWrites:
    return _of_each([job], ledger).get(job.id, RunWrites(0, [], 0))


def lines_of(jobs: list[Job], ledger: Ledger) -> dict[str, int]:
    found = {run: work.lines for run, work in _of_each(jobs, ledger).items()}
    return {job.id: found.get(job.id, 0) for job in jobs}


def _of_each(jobs: list[Job], ledger: Ledger) -> dict[str, RunWrites]:
    runs = []
    for job in jobs:
        since = int(job.started * 1000) if job.resumed else 0
        until = int(job.ended * 1000) + 1000 if job.resumed and job.ended else NEVER
        folder = normalize(job.isolation.tree if job.isolation else job.cwd)
        runs += [
            (job.id, since, until, storable(log), " ".join(job.threads), folder) for log in job.logs
        ]
    ledger.store.define("asked_runs", _RUNS, runs)
    # A database holds every session.
    rows = ledger.store.rows(f"""
        SELECT run, coalesce(sum(lines) FILTER (took_effect), 0)::BIGINT,
               coalesce(list(DISTINCT file ORDER BY file) FILTER (took_effect AND file <> ''), []),
               count(DISTINCT call_id) FILTER (NOT took_effect)
        FROM {with_launch_details_sql("ledger")} JOIN asked_runs USING (log)
        WHERE excluded = '' AND ts BETWEEN since AND until AND (
            '.' || split_part(log, '.', -1) NOT IN {list(DATABASE)} OR if(threads = '',
                role <> 'independent' AND starts_with(cwd || '/', folder || '/'),
                list_has_any(string_split(threads, ' '), [session, parent])))
        GROUP BY run
    """)
    return {run: RunWrites(*work) for run, *work in rows}
