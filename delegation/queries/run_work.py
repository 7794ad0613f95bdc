"""What a run's delegate wrote."""

from typing import NamedTuple

from delegation import agents
from delegation.agents.listing import DATABASE
from delegation.counting.paths import normalize
from delegation.jobs.records import Job
from delegation.queries.ledger import Ledger


class Work(NamedTuple):
    lines: int
    files: int
    refused_writes: int


def of(job: Job, ledger: Ledger) -> Work:
    since = int(job.started * 1000) if job.resumed else 0
    until = int((job.ended or 0) * 1000) + 1000 if job.resumed and job.ended else 1 << 62
    # A database holds every session, and a log that was only guessed may be another run's.
    certain = [agent.name for agent in agents.every() if agent.always_prints_session]
    is_shared = f"'.' || split_part(log, '.', -1) IN {list(DATABASE)}"
    query = f"""
        SELECT coalesce(sum(lines) FILTER (took_effect), 0)::BIGINT,
               count(DISTINCT nullif(file, '')) FILTER (took_effect),
               count(DISTINCT call_id) FILTER (NOT took_effect)
        FROM ledger WHERE excluded = '' AND ts BETWEEN $1 AND $2 AND list_contains($3, log) AND (
            $4 IN (session, parent) OR ($4 <> '' AND NOT {is_shared})
            OR agent IN {certain} OR ($4 = '' AND starts_with(cwd || '/', $5 || '/')))
    """
    parameters = [since, until, [*job.logs, ""], job.thread, normalize(job.cwd)]
    return ledger.store.records(Work, query, parameters)[0]
