"""The supervisor's largest hand-typed writes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.queries.rate import Selection

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger
    from delegation.queries.report import Document


def largest_writes(ledger: Ledger, selection: Selection, limit: int = 10) -> list[Document]:
    writes = ledger.store.records(f"""
        SELECT ts AS time, lines, project, file, channel, session, model, call_id AS call
        FROM lines WHERE role = 'supervisor' AND {selection.sql()}
        ORDER BY lines DESC, ts DESC, call_id, part LIMIT {limit:d}
    """)
    zone = selection.window.zone
    for write in writes:
        write["time"] = zone.moment(write["time"] / 1000).isoformat(timespec="seconds")
    return writes
