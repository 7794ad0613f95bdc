"""Tables in a file of the cache. It is only ever replaced, so it is read with no lock."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from delegation.config import paths
from delegation.history.database import Error
from delegation.history.schema import FOR_WRITING, quoted
from delegation.history.store import Store
from delegation.system import files
from delegation.system.files import Signature

DRAFT = "cache_draft"
_OPTIONS = f"{FOR_WRITING}, RECOVERY_MODE no_wal_writes"


class CacheDatabase:
    """One such file. While it is open, its tables are `cached_NAME.TABLE`."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self.name = store, f"cached_{name}"
        self._path = paths.cache(f"ledger-{name}")

    def open(self, signature: Signature) -> bool:
        """Attach the file, unless it has changed since `save` returned this signature."""
        if not signature or files.signature(self._path) != signature:
            return False
        self._store.db.execute(
            f"ATTACH {quoted(self._path)} AS {self.name} (TYPE duckdb, READ_ONLY)"
        )
        return True

    def save(self, tables: Mapping[str, Sequence[str]]) -> Signature:
        """Replace the file with these tables, each filled from its queries in turn."""

        def fill() -> None:
            for table, (first, *others) in tables.items():
                create = f"CREATE TABLE {DRAFT}.{table} AS {first}"
                inserts = (f"INSERT INTO {DRAFT}.{table} {query}" for query in others)
                self._store.db.execute(";".join((create, *inserts)))

        return self.replace(fill)

    def replace(self, fill: Callable[[], None]) -> Signature:
        """Replace the file with the tables that `fill` makes in the database `DRAFT`.

        Returns its signature, which is empty if it could not be written. It is closed either way.
        """
        db, draft = self._store.db, files.draft_of(self._path)
        try:
            files.make_folder(paths.cache())
            drafts = os.path.basename(self._path) + files.DRAFT
            files.remove_paths(files.matching(paths.cache(), [drafts]))
            db.execute(f"ATTACH {quoted(draft)} AS {DRAFT} ({_OPTIONS})")
            os.chmod(draft, 0o600)
            fill()
            db.execute(f"CHECKPOINT {DRAFT}; DETACH {DRAFT}")
            db.execute(f"DETACH DATABASE IF EXISTS {self.name}")
            files.rename(draft, self._path)
            return files.signature(self._path)
        except OSError, Error:
            for name in (DRAFT, self.name):
                with suppress(Error):
                    db.execute(f"DETACH DATABASE IF EXISTS {name}")
            with suppress(OSError):
                files.remove_paths([draft, draft + ".wal"])
            return ()
