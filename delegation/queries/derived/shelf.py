"""Tables in a file of the cache. It is only ever replaced, so it is read with no lock."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from delegation.config import paths
from delegation.history.schema import FOR_WRITING, quoted
from delegation.system import files

if TYPE_CHECKING:
    from delegation.history.store import Store
    from delegation.system.files import Signature


_OPTIONS = f"{FOR_WRITING}, RECOVERY_MODE no_wal_writes"


class Shelf:
    """Its tables are `kept_NAME.TABLE`."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, f"kept_{name}"
        self._path = paths.cache(f"ledger-{name}")

    def open(self, signature: Signature) -> bool:
        """False unless the file is just as `save` left it."""
        if not signature or files.signature(self._path) != signature:
            return False
        self._store.db.execute(
            f"ATTACH {quoted(self._path)} AS {self._name} (TYPE duckdb, READ_ONLY)"
        )
        return True

    def save(self, tables: Sequence[str]) -> Signature:
        """Nothing may read the old tables any more. Empty if they cannot be saved."""
        from delegation.history.database import Error

        db, draft = self._store.db, files.draft_of(self._path)
        db.execute(f"DETACH DATABASE IF EXISTS {self._name}")
        try:
            files.make_folder(paths.cache())
            files.remove_all(
                files.matching(paths.cache(), [os.path.basename(self._path) + files.DRAFT])
            )
            db.execute(f"ATTACH {quoted(draft)} AS shelf ({_OPTIONS})")
            os.chmod(draft, 0o600)
            for table in tables:
                db.execute(f"CREATE TABLE shelf.{table} AS FROM temp.{table}")
            db.execute("CHECKPOINT shelf; DETACH shelf")
            files.rename(draft, self._path)
        except (OSError, Error):
            with suppress(Error):
                db.execute("DETACH DATABASE IF EXISTS shelf")
            with suppress(OSError):
                files.remove_all([draft, draft + ".wal"])
            return ()
        return files.signature(self._path)
