"""A DuckDB connection that reaches no network, and the few ways in which we talk to it."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import duckdb

from delegation.config import paths
from delegation.history import schema

Record = TypeVar("Record")


class Database:
    def __init__(self, one_thread: bool = True, frugal: bool = False) -> None:
        self.db = duckdb.connect(
            config={
                # Extensions would be fetched from the network. Those that we use are built in.
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": paths.data("spill"),
            }
        )
        # On our data these optimizers and codecs take longer than they save.
        self.db.execute(
            "SET enable_progress_bar = false; SET disabled_optimizers ="
            " 'compressed_materialization,join_filter_pushdown,statistics_propagation';"
            "SET disabled_compression_methods = 'fsst,zstd'"
        )
        if one_thread:
            self.db.execute("SET threads = 1")
        if frugal:
            self.db.execute(
                "SET allocator_flush_threshold = '1MB';"
                "SET allocator_bulk_deallocation_flush_threshold = '1MB'"
            )

    def close(self) -> None:
        self.db.close()

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        return self.db.execute(query, parameters).fetchall()

    def value(self, query: str, parameters: Sequence[object] = ()) -> Any:
        ((value,),) = self.rows(query, parameters)
        return value

    def records(
        self, record: Callable[..., Record], query: str, parameters: Sequence[object] = ()
    ) -> list[Record]:
        """The query's columns are the record's fields, in their order."""
        return [record(*row) for row in self.rows(query, parameters)]

    def define(self, name: str, declaration: str, rows: Sequence[Sequence[object]]) -> None:
        """Make a temporary table of rows that Python worked out."""
        table = schema.columns(declaration)
        self.load(name, table, [schema.pack(table, rows)])

    def load(self, name: str, table: schema.Columns, packs: Sequence[bytes]) -> None:
        query, parameters = schema.unpack(table, packs)
        self.db.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS {query}", parameters)
