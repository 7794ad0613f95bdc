"""The supervisor's largest hand-typed writes."""

from msgspec import Struct

from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection


class LargeWrite(Struct):
    time: str
    lines: int
    project: str
    file: str
    channel: str
    session: str
    model: str
    call: str


def largest_writes(ledger: Ledger, selection: Selection, limit: int = 10) -> list[LargeWrite]:
    rows = ledger.store.rows(f"""
        SELECT ts, lines, project, file, channel, session, model, call_id
        FROM {selection.lines} WHERE role = 'supervisor' AND {selection.sql()}
        ORDER BY lines DESC, ts DESC, call_id, part LIMIT {limit:d}
    """)
    return [LargeWrite(selection.window.zone.timestamp(ts / 1000), *rest) for ts, *rest in rows]


class TypedFile(Struct):
    lines: int
    calls: int
    project: str
    file: str


def typed_files(ledger: Ledger, selection: Selection, limit: int = 10) -> list[TypedFile]:
    """List the files that the supervisor typed most into, also in many small edits."""
    query = f"""
        SELECT sum(lines)::BIGINT, count(*), min(project), file FROM {selection.lines}
        WHERE role = 'supervisor' AND file <> '' AND {selection.sql()}
        GROUP BY file ORDER BY 1 DESC, file LIMIT {limit:d}
    """
    return ledger.store.records(TypedFile, query)
