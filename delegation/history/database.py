"""A DuckDB connection that reaches no network, and the few ways in which we talk to it."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import _duckdb as duckdb

from delegation.errors import DelegationError
from delegation.history import engine, schema

Error = duckdb.Error
MissingError = (duckdb.CatalogException, duckdb.BinderException)

_FOREIGN_LOCK_SECONDS = 3
# DuckDB raises one type for a lock, a full disk and damage. Only its words tell them apart.
_LOCKED = ("could not set lock", "used by another process", "file is already open")
_UNWRITABLE = (
    "permission denied",
    "read-only file system",
    "no space left",
    "could not write",
    "quota exceeded",
    "file too large",
)


# Mistakes in our own SQL, and what says nothing about the file.
_NOT_DAMAGE = (
    duckdb.ParserException,
    duckdb.BinderException,
    duckdb.CatalogException,
    duckdb.DataError,
    duckdb.OutOfMemoryException,
    duckdb.InterruptException,
)


class DamageError(DelegationError):
    """A file cannot be opened as a database, or did not read back whole."""


def _says(error: Exception, phrases: Sequence[str]) -> bool:
    return any(phrase in str(error).lower() for phrase in phrases)


def is_unwritable(error: Exception) -> bool:
    return isinstance(error, OSError) or _says(error, _UNWRITABLE)


def may_be_damage(error: Exception) -> bool:
    """Say whether a damaged file can have caused an error.

    Damage has no end of wordings, so it is whatever is not known to be something else.
    """
    # A message that quotes damaged bytes cannot even be decoded.
    from_duckdb = isinstance(error, (duckdb.Error, UnicodeDecodeError, DamageError))
    return from_duckdb and not isinstance(error, _NOT_DAMAGE) and not is_unwritable(error)


def is_missing_table(error: Exception) -> bool:
    return isinstance(error, duckdb.CatalogException)


def reason(error: Exception) -> str:
    return getattr(error, "strerror", "") or str(error).partition("\n")[0]


class Database:
    def __init__(self, one_thread: bool = True, low_memory: bool = False) -> None:
        self.db = engine.connect(low_memory)
        # The databases in which a table's name is looked up, in order.
        self._searched = ["memory"]
        if not one_thread:
            self.use_every_core()
        if low_memory:
            self.db.execute(
                "SET allocator_flush_threshold = '1MB';"
                "SET allocator_bulk_deallocation_flush_threshold = '1MB'"
            )

    def use_every_core(self) -> None:
        self.db.execute("RESET external_threads; RESET threads")

    def look_in(self, name: str) -> None:
        """Look for tables in this attached database too, after the others."""
        self._searched = [*self._searched, name]
        self.db.execute(self._search())

    def _search(self) -> str:
        return f"SET search_path = '{','.join(f'{name}.main' for name in self._searched)}'"

    def close(self) -> None:
        self.db.close()

    def attach(self, path: str, name: str, options: str = "READ_ONLY") -> None:
        """Open a file, and make it the first in which tables are looked for."""
        deadline = time.monotonic() + _FOREIGN_LOCK_SECONDS
        # With no type given, DuckDB would take a file in another format for a data source.
        statement = f"ATTACH {schema.quoted(path)} AS {name} (TYPE duckdb, {options})"
        while True:
            try:
                self.db.execute(statement)
                break
            except MissingError as error:
                # A damaged header or write-ahead log can raise what elsewhere means bad SQL.
                raise DamageError(f"{path} cannot be opened: {reason(error)}") from error
            except duckdb.IOException as error:
                if not _says(error, _LOCKED):
                    raise
                if time.monotonic() > deadline:
                    message = f"{path} is open in another program; close it there and try again"
                    raise DelegationError(message) from None
                time.sleep(0.05)
        self._searched = [name, *self._searched]
        self.db.execute(self._search())

    def detach(self, name: str) -> None:
        """Close an attached file. Temporary tables stay, and can still be queried."""
        self._searched = [other for other in self._searched if other != name]
        self.db.execute(f"{self._search()}; DETACH DATABASE IF EXISTS {name}")

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        return self.db.execute(query, parameters).fetchall()

    def value(self, query: str, parameters: Sequence[object] = ()) -> Any:
        ((value,),) = self.rows(query, parameters)
        return value

    def records[Record](
        self, record: Callable[..., Record], query: str, parameters: Sequence[object] = ()
    ) -> list[Record]:
        """Run a query whose columns are a record's fields, in their order."""
        return [record(*row) for row in self.rows(query, parameters)]

    def define(self, name: str, declaration: str, rows: Sequence[Sequence[object]]) -> None:
        """Make a table of rows that Python worked out. It is temporary unless in `memory.`."""
        table = schema.columns(declaration)
        self.load(name, table, [schema.pack(table, rows)])

    def load(self, name: str, table: schema.Columns, packs: Sequence[bytes]) -> None:
        """Make a table of packed rows, as `define` does."""
        query, parameters = schema.unpack(table, packs)
        kind = "TABLE" if name.startswith("memory.") else "TEMP TABLE"
        self.db.execute(f"CREATE OR REPLACE {kind} {name} AS {query}", parameters)
