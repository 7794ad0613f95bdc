"""The history's tables, and adding to them. A plain `Store` is in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from delegation.counting import COUNTING_VERSION
from delegation.history import schema, tombstones
from delegation.history.database import Database
from delegation.history.tombstones import Dropped, Tombstone

# By table, rows as `schema.pack` gives them.
Packs = Mapping[str, Sequence[bytes]]

# An append writes the table's last group of rows again, so the groups are kept small.
FOR_WRITING = f"STORAGE_VERSION '{schema.STORAGE_VERSION}', ROW_GROUP_SIZE 16384"


class Staged(NamedTuple):
    tables: list[str]
    dropped: Dropped


class Store(Database):
    # Its origin, which it keeps for life, then a colon and what changes when it is rebuilt.
    id = ""
    # Rises with every change, also across rebuilds.
    commit = 0

    @property
    def origin(self) -> str:
        return origin_of(self.id)

    @cached_property
    def tombstones(self) -> list[Tombstone]:
        return tombstones.stored_in(self)

    def let_go(self) -> None:
        """Let go of the file, if there is one."""

    @contextmanager
    def held_again(self) -> Iterator[None]:
        """For reading the history's own tables, after `let_go`."""
        yield

    def create_tables(self) -> None:
        tables = "".join(
            f"CREATE TABLE {name} ({schema.declare(table)});"
            for name, table in schema.TABLES.items()
        )
        # Every release reads these three columns first, so they never change.
        self.db.execute(
            f"CREATE TABLE meta AS SELECT {schema.FORMAT_VERSION} AS format_version,"
            f" {schema.quoted(self.id)} AS store_id, {self.commit}::BIGINT AS commit_number;"
            f" {tables} {schema.VIEWS}"
        )

    def stage(self, packs: Packs, tables: list[str]) -> Staged:
        """Load rows, less any that are forgotten, as `new_TABLE`."""
        for name in schema.STAGED if self.tombstones else tables:
            self.load(f"new_{name}", schema.STAGED[name], packs.get(name, ()))
        return Staged(tables, tombstones.apply(self, self.tombstones, "new_"))

    def add(self, packs: Packs) -> Staged:
        """Add rows in one transaction. Adding the same rows again changes nothing."""
        staged = self.stage(packs, [name for name in packs if packs[name]])
        self.db.execute("BEGIN")
        if "replaced" in staged.tables and "contexts" in staged.tables:
            self._drop_replaced()
        self._merge(name for name in schema.TABLES if name in staged.tables)
        self.db.execute("UPDATE meta SET commit_number = commit_number + 1; COMMIT")
        self.commit += 1
        return staged

    def take_from(self, path: str, version: int, tables: Iterable[str]) -> None:
        """Add the rows of these tables in another history, of any released format."""
        self.attach(path, "other")
        for name in (tables := list(tables)):
            query = f"SELECT {schema.names(schema.TABLES[name])}"
            query += f" FROM ({schema.READ_AS[version][name]})"
            self.db.execute(f"CREATE OR REPLACE TEMP TABLE new_{name} AS {query}")
        self.detach("other")
        self._merge(tables)

    def bury(self, more: Iterable[Tombstone] = ()) -> None:
        """Remove all that is forgotten. Only a new file is free of deleted text."""
        self.define("new_forgotten", "tombstone", [(stone.text(),) for stone in more])
        self._merge(["forgotten"])
        self.tombstones = tombstones.stored_in(self)
        tombstones.apply(self, self.tombstones, "")

    def _drop_replaced(self) -> None:
        # A log that was moved or compressed is known by its session.
        self.db.execute(f"""
            DELETE FROM typed USING contexts, new_replaced AS again
            WHERE typed.context = contexts.context AND contexts.log = again.log
                AND typed.call_id = again.call_id;
            DELETE FROM typed USING contexts AS earlier, (
                SELECT DISTINCT agent, session, call_id
                FROM new_replaced JOIN (SELECT DISTINCT agent, session, log FROM new_contexts)
                USING (log)) AS again
            WHERE counting_version < {COUNTING_VERSION} AND typed.context = earlier.context
                AND earlier.agent = again.agent AND earlier.session = again.session
                AND typed.call_id = again.call_id;
            DELETE FROM signs USING contexts, new_replaced AS again
            WHERE signs.context = contexts.context AND contexts.log = again.log
                AND signs.call_id = again.call_id
        """)

    def _merge(self, tables: Iterable[str]) -> None:
        for name in tables:
            key = schema.KEYS.get(name) or schema.names(schema.TABLES[name])
            self.db.execute(
                f"INSERT INTO {name} SELECT DISTINCT ON ({key}) *"
                f" FROM new_{name} ANTI JOIN {name} USING ({key})"
            )


def origin_of(store_id: str) -> str:
    return store_id.partition(":")[0]
