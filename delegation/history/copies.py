"""Check a history file, and write one that is checked before it takes the place of another."""

import os
import re
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from delegation.errors import DelegationError
from delegation.history import location, schema, tombstones
from delegation.history.database import DamageError, Database, MissingError, may_be_damage
from delegation.history.store import Store
from delegation.system import files


class HistoryFileInfo(NamedTuple):
    """What can be read of one file."""

    path: str
    # 0 if not even this can be.
    version: int = 0
    store: str = ""
    commit: int = 0
    tables: tuple[str, ...] = ()
    forgotten: tuple[tombstones.Tombstone, ...] = ()
    # A sound database of some other program's.
    is_foreign: bool = False

    @property
    def is_sound(self) -> bool:
        return self.version > 0 and len(self.tables) == len(schema.READ_AS[self.version])


def identify(database: Database, path: str) -> HistoryFileInfo:
    """Find out which history the attached file is."""
    try:
        rows = database.rows("SELECT format_version, store_id, commit_number FROM meta")
    except MissingError:
        return HistoryFileInfo(path, is_foreign=True)
    found = HistoryFileInfo(path, *rows[0]) if rows else HistoryFileInfo(path)
    if found.version > schema.FORMAT_VERSION:
        raise DelegationError(f"{path} was written by a newer delegation; upgrade this one")
    return found


def verify_file(path: str) -> HistoryFileInfo:
    """Read every value, so that DuckDB holds every block to its checksum."""
    found = HistoryFileInfo(path)
    if not os.path.exists(path):
        return found
    with closing(Database(one_thread=False)) as database:
        if not _succeeds(lambda: database.attach(path, "inspected")):
            return found
        try:
            found = identify(database, path)
        except Exception as error:
            if not may_be_damage(error):
                raise
        # Only a table that is there is read, so that an error in our SQL is never taken for a loss.
        listed = "SELECT table_name FROM duckdb_tables() WHERE database_name = 'inspected'"
        present = {name for (name,) in database.rows(listed)}
        queries = schema.READ_AS.get(found.version, {})
        tables = tuple(
            name
            for name, query in queries.items()
            if present.issuperset(re.findall(r"FROM (\w+)", query))
            and _can_read(database, name, query)
        )
        forgotten = tombstones.stored_in(database) if "forgotten" in tables else []
    return found._replace(tables=tables, forgotten=tuple(forgotten))


def _can_read(database: Database, table: str, query: str) -> bool:
    every_value = f"SELECT max(hash({schema.column_list(schema.TABLES[table])})) FROM ({query})"
    return _succeeds(lambda: database.rows(every_value))


def _succeeds(step: Callable[[], object]) -> bool:
    try:
        step()
    except Exception as error:
        if may_be_damage(error):
            return False
        raise
    return True


def duplicate(source: str, target: str) -> HistoryFileInfo:
    """Copy a file that no one has open."""
    if os.path.exists(source + ".wal"):
        raise OSError(f"the write-ahead log of {source} could not be merged into it")
    return _replace(target, lambda draft: copy_privately(source, draft))


def copy_privately(source: str, target: str) -> None:
    import shutil

    os.close(files.open_private(target, os.O_CREAT | os.O_WRONLY))
    shutil.copyfile(source, target)


def write(store: Store, target: str) -> HistoryFileInfo:
    """Write a store that is in memory to a file."""

    def fill(draft: str) -> None:
        store.attach(draft, "draft", schema.FOR_WRITING)
        try:
            os.chmod(draft, 0o600)
            store.db.execute("BEGIN")
            store.create_tables()
            for name, table in schema.TABLES.items():
                order = "ORDER BY ts" if "ts" in table else ""
                store.db.execute(f"INSERT INTO {name} FROM memory.{name} {order}")
            store.db.execute("COMMIT; CHECKPOINT draft")
            store.detach("draft")
        except BaseException:
            # A failed checkpoint leaves the connection useless, and holding the file.
            store.close()
            raise

    return _replace(target, fill)


def _replace(target: str, fill: Callable[[str], None]) -> HistoryFileInfo:
    target = os.path.realpath(target)
    files.remove_paths(location.glob_suffix(target, files.DRAFT))
    draft = files.draft_of(target)
    try:
        fill(draft)
        with open(draft, "rb+") as written:
            os.fsync(written.fileno())
        contents = verify_file(draft)
        if not contents.is_sound:
            raise DamageError(f"a copy for {target} did not read back whole; check the disk")
        # It belongs to the old file, and must not be replayed onto the new.
        files.remove(target + ".wal")
        os.replace(draft, target)
    finally:
        files.remove_paths(location.glob_suffix(draft, "*"))
    return contents._replace(path=target)
