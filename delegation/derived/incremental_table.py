"""The rows that are kept and still right, and those after them, worked out anew."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.derived.cache_database import DRAFT, CacheDatabase
from delegation.derived.manifest import Kept
from delegation.history.changes import NEVER

if TYPE_CHECKING:
    from collections.abc import Callable

    from delegation.history.store import Store

# Past this many, working the recent rows out at every update costs more than saving them all.
MAX_RECENT = 1000


class IncrementalTable:
    def __init__(self, store: Store, name: str, kept: Kept) -> None:
        self._store, self._kept = store, kept
        self._shelf = CacheDatabase(store, name)
        self.table, self.old, self._rows = f"memory.recent_{name}", f"kept_{name}.every_row", 0
        if not self._shelf.open(kept.file):
            kept.until = 0

    def define(self, query: str) -> None:
        """`query` gives the rows from `until` on.

        If that is all of them, then in order of time, so that a question can pass over most.
        """
        self._rows = self._store.value(f"CREATE OR REPLACE TABLE {self.table} AS {query}")

    def shelve_all(self, work_out: Callable[[], None]) -> None:
        """Have all the rows defined straight on the shelf. In memory they take far more room."""
        in_memory, self.table = self.table, f"{DRAFT}.every_row"
        saved = self._shelf.replace(work_out)
        self.table, self._rows = in_memory, 0
        if self._shelf.open(saved):
            self._kept.file, self._kept.until = saved, NEVER

    def rows(self, columns: str = "*", condition: str = "") -> str:
        """A query for both. A view on top of it would be planned again at every question."""
        return " UNION ALL ".join(f"SELECT {columns} {part}" for part in self._parts(condition))

    def keep(self) -> None:
        kept = self._kept
        if kept.until and self._rows <= MAX_RECENT:
            return
        if saved := self._shelf.save({"every_row": self._parts()}):
            kept.file, kept.until = saved, NEVER
        if kept.until:
            self._shelf.open(kept.file)

    def _parts(self, condition: str = "") -> list[str]:
        until = self._kept.until
        old = [f"FROM {self.old} WHERE ts < {until}" + (f" AND {condition}" if condition else "")]
        new = [f"FROM {self.table}" + (f" WHERE {condition}" if condition else "")]
        return new if not until else old if until == NEVER else old + new
