"""Remove history for good."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from delegation.gate import log as gate_log
from delegation.history import forgetting
from delegation.queries.rate import Selection, literal

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger


def extent(ledger: Ledger, selection: Selection) -> tuple[int, int]:
    """The calls and the lines that would go."""
    ((calls, lines),) = ledger.store.rows(
        "SELECT count(DISTINCT call_id), coalesce(sum(lines), 0)"
        f" FROM lines WHERE {selection.sql()}"
    )
    return calls, lines


def forget(ledger: Ledger, selection: Selection) -> None:
    """The history must still be held."""
    store, window, project = ledger.store, selection.window, selection.project
    folders = [folder for folder, name in ledger.projects.folders().items() if name == project]
    digests = [store.rows(f"SELECT md5({literal(folder)})")[0][0] for folder in folders]
    calls = store.rows(f"SELECT DISTINCT md5(call_id) FROM ledger WHERE {selection.sql()}")
    # What is written from now on counts again.
    starts, ends = window.starts, min(window.ends, int(time.time() * 1000))
    if project is not None and not folders:
        return
    # The tombstone goes first: if the copy is cut short, asking again finishes the job.
    forgetting.add(forgetting.Tombstone(starts, ends, digests or None, [call for (call,) in calls]))
    store.rewrite()

    def is_forgotten(event: gate_log.Event) -> bool:
        inside = project is None or ledger.projects.name(event["cwd"]) == project
        return inside and starts <= event["at"] * 1000 < ends

    gate_log.drop(is_forgotten)
