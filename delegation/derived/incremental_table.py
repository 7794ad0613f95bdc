"""A table whose older rows come from the cache, and whose newer ones are worked out each time."""

from collections.abc import Callable
from enum import IntEnum

from delegation.derived.cache_database import DRAFT, CacheDatabase
from delegation.derived.manifest import CachedRows
from delegation.history.changes import NEVER
from delegation.history.store import Store

# Past this many, working the new rows out at every update costs more than saving them all.
MAX_NEW_ROWS = 1000


class CacheWrites(IntEnum):
    """When new rows are written to the cache."""

    NEVER = 0
    # Writing a few would keep a command waiting.
    WHEN_MANY = 1
    ALWAYS = 2


class IncrementalTable:
    """The rows before `cached.until` are in the table `old`, and the others in the table `new`."""

    def __init__(self, store: Store, name: str, cached: CachedRows) -> None:
        self._store, self._cached, self._cache = store, cached, CacheDatabase(store, name)
        self.new, self.old = f"memory.recent_{name}", f"{self._cache.name}.every_row"
        self._recent, self._new_rows = CacheDatabase(store, f"recent_{name}"), 0
        if not self._cache.open(cached.file):
            cached.expire(0)
        # The time from which rows must be worked out.
        self.stale_from = cached.until
        if self._recent.open(cached.recent_file):
            self.new, self.stale_from = f"{self._recent.name}.every_row", NEVER

    def define(self, query: str) -> None:
        """Fill `new` from a query. One for all rows should be in order of time, for skipping."""
        self._new_rows = self._store.value(f"CREATE OR REPLACE TABLE {self.new} AS {query}")

    def build_in_cache(self, work_out: Callable[[], None]) -> None:
        """Have all the rows defined in the cache's file, as they take far more room in memory."""
        in_memory, self.new = self.new, f"{DRAFT}.every_row"
        saved = self._cache.replace(work_out)
        self.new, self._new_rows = in_memory, 0
        if self._cache.open(saved):
            self._cached.file, self._cached.until, self.stale_from = saved, NEVER, NEVER

    def rows(self, columns: str = "*", condition: str = "true") -> str:
        """Return a query for the old and the new rows together."""
        return " UNION ALL ".join(f"SELECT {columns} {part}" for part in self._parts(condition))

    def save(self, writes: CacheWrites) -> None:
        """Write the rows to the cache. Nothing is lost if that fails."""
        cached = self._cached
        if not writes or (cached.until and self._new_rows <= MAX_NEW_ROWS):
            if writes is CacheWrites.ALWAYS and self.stale_from < NEVER:
                cached.recent_file = self._recent.save({"every_row": [f"FROM {self.new}"]})
            return
        if saved := self._cache.save({"every_row": self._parts()}):
            cached.file, cached.until = saved, NEVER
        if cached.until:
            self._cache.open(cached.file)

    def _parts(self, condition: str = "true") -> list[str]:
        until = self._cached.until
        old = [f"FROM {self.old} WHERE ts < {until} AND {condition}"] if until else []
        new = [f"FROM {self.new} WHERE {condition}"] if until < NEVER else []
        return old + new
