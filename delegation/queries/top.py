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
