"""Open the history, and add to it. The caller holds the history lock while it is open."""

import os
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import duckdb

from delegation.config import paths
from delegation.errors import DelegationError
from delegation.history import schema, tombstones
from delegation.history.database import Database
from delegation.history.lock import history_lock
from delegation.history.schema import quoted
from delegation.system import files

_FOREIGN_LOCK_SECONDS = 3
# Under this size, more threads cost more than they save.
_BYTES_FOR_THREADS = 12 << 20
# DuckDB raises one type for a lock, a full disk and damage. Only its words tell them apart.
_DAMAGE = (
    "not a valid duckdb database",
    "corrupt database file",
    "does not match stored checksum",
    "could not read enough bytes",
    "could not read all bytes",
    "failure while replaying wal",
)
_UNWRITABLE = ("permission denied", "read-only file system", "no space left", "could not write")


def is_damage(error: Exception) -> bool:
    return isinstance(error, duckdb.Error) and any(text in str(error).lower() for text in _DAMAGE)


def is_unwritable(error: Exception) -> bool:
    return any(text in str(error).lower() for text in (*_UNWRITABLE, "quota", "file too large"))


def set_aside() -> str:
    """Keep a damaged store under another name, and return that."""
    path = paths.history_file()
    kept = f"{path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    if os.path.exists(path + ".wal"):
        os.replace(path + ".wal", kept + ".wal")
    os.replace(path, kept)
    return kept


class Store(Database):
    def __init__(self, in_memory: bool = False, frugal: bool = False) -> None:
        """With `in_memory`, work on a copy. With `frugal`, give up some speed for less memory."""
        super().__init__(frugal or files.size(paths.history_file()) < _BYTES_FOR_THREADS, frugal)
        self._in_memory = in_memory
        try:
            if in_memory:
                self._copy_to_memory()
            else:
                self._open(paths.history_file())
            self._migrate()
        except BaseException:
            self.db.close()
            raise

    def let_go(self) -> None:
        """Let go of the file. Temporary tables stay, and can still be queried."""
        self.db.execute("USE memory; DETACH DATABASE IF EXISTS history")

    @contextmanager
    def held_again(self) -> Iterator[None]:
        """For work on the history's own tables, after `let_go`."""
        if self._in_memory:
            yield
            return
        with history_lock():
            self._open(paths.history_file())
            try:
                yield
            finally:
                self.let_go()

    def stage(self, packs: Mapping[str, Sequence[bytes]], tables: list[str]) -> list[str]:
        """Load rows, less any that are forgotten, as `new_TABLE`. Returns the tables made."""
        forgotten = tombstones.load()
        tables = list(schema.STAGED) if forgotten else tables
        for name in tables:
            self.load(f"new_{name}", schema.STAGED[name], packs.get(name, ()))
        if forgotten:
            tombstones.apply(self, forgotten)
        return tables

    def add(self, packs: Mapping[str, Sequence[bytes]]) -> None:
        """Add rows in one transaction. Adding the same rows again changes nothing."""
        tables = self.stage(packs, [name for name in packs if packs[name]])
        self.db.execute("BEGIN")
        self._merge(tables)
        self.db.execute("UPDATE meta SET commit_number = commit_number + 1; COMMIT")
        self.commit += 1

    def rewrite(self) -> None:
        """Copy all that is not forgotten to a new file, since deleted text stays in the old."""
        path = paths.history_file()
        for name in schema.TABLES:
            self.db.execute(f"CREATE OR REPLACE TEMP TABLE new_{name} AS FROM {name}")
        tombstones.apply(self, tombstones.load())
        self.let_go()
        self._create(path, with_staged_rows=True)
        self._open(path)
        self._migrate()

    def _merge(self, tables: Sequence[str]) -> None:
        if "replaced" in tables:
            self.db.execute(
                "DELETE FROM typed USING contexts, new_replaced AS again"
                " WHERE typed.context = contexts.context AND contexts.log = again.log"
                " AND typed.call_id = again.call_id;"
                "DELETE FROM signs USING contexts, new_replaced AS again"
                " WHERE signs.context = contexts.context AND contexts.log = again.log"
                " AND signs.call_id = again.call_id"
            )
            if "outcomes" in tables:
                self.db.execute(
                    "DELETE FROM outcomes AS old USING new_outcomes AS new"
                    " WHERE (old.agent, old.call_id) = (new.agent, new.call_id)"
                    " AND old.counting_version <> new.counting_version"
                )
        for name in [name for name in schema.TABLES if name in tables]:
            key = ", ".join(schema.KEYS.get(name, schema.TABLES[name]))
            self.db.execute(
                f"INSERT INTO {name} SELECT DISTINCT ON ({key}) *"
                f" FROM new_{name} ANTI JOIN {name} USING ({key})"
            )

    def _open(self, path: str) -> None:
        if not os.path.exists(path):
            self._create(path)
        self._attach(path, "history")
        self.db.execute("USE history")

    def _attach(self, path: str, name: str, options: str = "") -> None:
        deadline = time.monotonic() + _FOREIGN_LOCK_SECONDS
        while True:
            try:
                # With no type given, DuckDB would take a file in another format for a data source.
                self.db.execute(f"ATTACH {quoted(path)} AS {name} (TYPE duckdb{options})")
                return
            except duckdb.IOException as error:
                if not any(text in str(error) for text in ("lock", "another process")):
                    raise
                if is_damage(error):
                    raise
                if time.monotonic() > deadline:
                    message = f"{path} is open in another program; close it there and try again"
                    raise DelegationError(message) from None
                time.sleep(0.05)

    def _create(self, path: str, with_staged_rows: bool = False) -> None:
        """Build it under another name, so that a crash cannot leave half a store."""
        draft = path + ".new"
        files.make_folder(os.path.dirname(path))
        for leftover in (draft, draft + ".wal", path + ".wal"):
            files.remove(leftover)
        self._attach(draft, "draft", f", STORAGE_VERSION '{schema.STORAGE_VERSION}'")
        os.chmod(draft, 0o600)
        self.db.execute("USE draft; BEGIN")
        self._create_tables()
        if with_staged_rows:
            self._merge(list(schema.TABLES))
        self.db.execute("COMMIT; CHECKPOINT draft; USE memory; DETACH draft")
        os.replace(draft, path)

    def _create_tables(self) -> None:
        tables = "".join(
            f"CREATE TABLE {name} ({schema.declare(table)});"
            for name, table in schema.TABLES.items()
        )
        self.db.execute(
            f"CREATE TABLE meta AS SELECT {schema.FORMAT_VERSION} AS format_version,"
            f" '{uuid.uuid4()}' AS store_id, 0::BIGINT AS commit_number; {tables} {schema.VIEWS}"
        )

    def _copy_to_memory(self) -> None:
        if os.path.exists(paths.history_file()):
            self._attach(paths.history_file(), "history", ", READ_ONLY")
            self.db.execute("COPY FROM DATABASE history TO memory; DETACH history")
        else:
            self._create_tables()

    def _migrate(self) -> None:
        path = paths.history_file()
        try:
            ((found, store_id, commit),) = self.rows("FROM meta")
        except duckdb.CatalogException:
            raise DelegationError(f"{path} is not a delegation history; move it away") from None
        if found > schema.FORMAT_VERSION:
            raise DelegationError(f"{path} was written by a newer delegation; upgrade this one")
        for version in range(found, schema.FORMAT_VERSION):
            self.db.execute(
                f"BEGIN; {schema.MIGRATIONS[version]}; {schema.VIEWS}"
                f" UPDATE meta SET format_version = {version + 1}; COMMIT"
            )
        self.id: str = store_id
        self.commit: int = commit
