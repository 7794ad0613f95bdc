"""A view over the rows that are kept and still right, and those after them, worked out anew."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.history.changes import NEVER
from delegation.queries.derived.shelf import Shelf
from delegation.queries.derived.stamp import Kept

if TYPE_CHECKING:
    from delegation.history.store import Store

# Past this many, working the recent rows out at every update costs more than saving them all.
MAX_RECENT = 1000


class Recent:
    def __init__(self, store: Store, view: str, shelf: str, kept: Kept) -> None:
        self._store, self._view, self._kept = store, view, kept
        self._shelf, self._old = Shelf(store, shelf), f"kept_{shelf}.all_{view}"
        self.table, self._rows = f"recent_{view}", 0
        if not self._shelf.open(kept.file):
            kept.until = 0

    def define(self, query: str) -> None:
        """`query` gives the rows from `until` on. It is not run if nothing has changed."""
        until, db = self._kept.until, self._store.db
        parts = self._still_right()
        if until < NEVER:
            self._rows = self._store.value(f"CREATE OR REPLACE TEMP TABLE {self.table} AS {query}")
            parts.append(f"FROM {self.table}")
        db.execute(f"CREATE OR REPLACE TEMP VIEW {self._view} AS {' UNION ALL '.join(parts)}")

    def keep(self) -> None:
        kept = self._kept
        if kept.until and self._rows <= MAX_RECENT:
            return
        # In order of time, so that a question passes over what is outside its window.
        parts = [*self._still_right(), f"FROM {self.table} ORDER BY ts"]
        if saved := self._shelf.save({f"all_{self._view}": parts}):
            kept.file, kept.until = saved, NEVER
        if saved or kept.until:
            self._shelf.open(kept.file)
        if saved:
            self.define("")

    def _still_right(self) -> list[str]:
        return [f"FROM {self._old} WHERE ts < {self._kept.until}"] if self._kept.until else []
