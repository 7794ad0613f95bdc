"""Questions about single calls."""

from typing import NamedTuple

from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection


class StoredWrite(NamedTuple):
    call_id: str
    ts: int
    agent: str
    model: str
    role: str
    project: str
    session: str
    log: str
    channel: str
    file: str
    added: int
    removed: int
    excluded: str
    took_effect: bool


class CallLines(NamedTuple):
    log: str
    call_id: str
    lines: int


class CallAndLineCounts(NamedTuple):
    calls: int
    lines: int


def starting_with(ledger: Ledger, prefix: str) -> list[StoredWrite]:
    """List the writes of the calls whose ids begin so. An exact match comes first."""
    query = f"""
        SELECT {", ".join(StoredWrite._fields)} FROM ledger WHERE starts_with(call_id, $1)
        ORDER BY call_id <> $1, call_id, part
    """
    return ledger.store.records(StoredWrite, query, [prefix])


def logs_with(ledger: Ledger, call_id: str) -> list[str]:
    """List every log that has held a copy of the call."""
    query = "SELECT DISTINCT log FROM typed JOIN contexts USING (context) WHERE call_id = ?"
    with ledger.store.file_attached():
        return [log for (log,) in ledger.store.rows(query, [call_id.partition("#")[0]])]


def latest(ledger: Ledger, agent: str, limit: int) -> list[CallLines]:
    query = """SELECT log, call_id, sum(lines)::BIGINT FROM ledger WHERE agent = ?
               GROUP BY ALL ORDER BY max(ts) DESC LIMIT ?"""
    return ledger.store.records(CallLines, query, [agent, limit])


def count_calls_and_lines(ledger: Ledger, selection: Selection) -> CallAndLineCounts:
    query = f"""SELECT count(DISTINCT call_id), coalesce(sum(lines), 0)
                FROM lines WHERE {selection.sql()}"""
    return ledger.store.records(CallAndLineCounts, query)[0]
