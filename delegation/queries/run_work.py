"""What a run's delegate wrote."""

from typing import NamedTuple

from delegation.agents.listing import DATABASE
from delegation.counting.paths import normalize
from delegation.jobs.records import Job
from delegation.queries.ledger import Ledger


class Work(NamedTuple):
    lines: int
    files: list[str]
    refused_writes: int


def of(job: Job, ledger: Ledger) -> Work:
    since = int(job.started * 1000) if job.resumed else 0
    until = int((job.ended or 0) * 1000) + 1000 if job.resumed and job.ended else 1 << 62
    # A database holds every session.
    query = f"""
        SELECT coalesce(sum(lines) FILTER (took_effect), 0)::BIGINT,
               coalesce(list(DISTINCT file ORDER BY file) FILTER (took_effect AND file <> ''), []),
               count(DISTINCT call_id) FILTER (NOT took_effect)
        FROM ledger WHERE excluded = '' AND ts BETWEEN $1 AND $2 AND list_contains($3, log) AND (
            '.' || split_part(log, '.', -1) NOT IN {list(DATABASE)}
            OR list_has_any($4::VARCHAR[], [session, parent])
            OR (len($4::VARCHAR[]) = 0 AND role <> 'independent'
                AND starts_with(cwd || '/', $5 || '/')))
    """
    folder = normalize(job.isolation.tree if job.isolation else job.cwd)
    return ledger.store.records(Work, query, [since, until, [*job.logs, ""], job.threads, folder])[
        0
    ]
