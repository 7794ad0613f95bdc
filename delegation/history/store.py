"""The history's tables, and adding to them. A plain `Store` is in memory."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from msgspec import Struct

from delegation.counting import COUNTING_VERSION
from delegation.history import schema, tombstones
from delegation.history.changes import NEVER, Changes
from delegation.history.database import Database
from delegation.history.tombstones import DroppedRows, Tombstone

# By table, rows as `schema.pack` gives them.
Packs = Mapping[str, Sequence[bytes]]


# No line depends on these.
_APART = {"replies", "quotas", "scores"}


class AddResult(Struct):
    dropped: DroppedRows
    # No new write is earlier. 0 if there is none.
    first_write: int


class _New(Struct):
    ts: int
    call_id: str


class Store(Database):
    # Its origin, which it keeps for life, then a colon and what changes when it is rebuilt.
    id = ""
    # Rises with every change, also across rebuilds.
    commit = 0
    # Then no reply is read twice, so none need be looked up.
    is_first_scan = False

    @cached_property
    def changes(self) -> Changes:
        """Return what has changed since it was opened: all, unless new `Changes` are put here."""
        return Changes(since=0)

    @property
    def origin(self) -> str:
        return schema.stable_store_id(self.id)

    @cached_property
    def tombstones(self) -> list[Tombstone]:
        return tombstones.stored_in(self)

    def detach_file(self) -> None:
        """Let go of the file, if there is one."""

    @contextmanager
    def file_attached(self) -> Iterator[None]:
        """Attach the file again for a while, to read the history's own tables."""
        yield

    def create_tables(self) -> None:
        tables = "".join(
            f"CREATE TABLE {name} ({schema.column_definitions(table)});"
            for name, table in schema.TABLES.items()
        )
        # Every release reads these three columns first, so they never change.
        self.db.execute(
            f"CREATE TABLE meta AS SELECT {schema.FORMAT_VERSION} AS format_version,"
            f" {schema.quoted(self.id)} AS store_id, {self.commit}::BIGINT AS commit_number;"
            f" {tables} {schema.VIEWS}"
        )

    def stage(self, packs: Packs, tables: list[str]) -> DroppedRows:
        """Load rows, less any that are forgotten, as `new_TABLE`."""
        for name in schema.STAGED if self.tombstones else tables:
            self.load(f"new_{name}", schema.STAGED[name], packs.get(name, ()))
        return tombstones.apply(self, self.tombstones, "new_")

    def add(self, packs: Packs) -> AddResult:
        """Add rows in one transaction. Adding the same rows again changes nothing."""
        tables = [name for name in schema.STAGED if packs.get(name)]
        dropped = self.stage(packs, tables)
        self.db.execute("BEGIN")
        replaced = self._drop_replaced() if {"contexts", "replaced"} <= {*tables} else []
        new = {name: self._merge(name) for name in tables if name in schema.TABLES}
        self.db.execute("UPDATE meta SET commit_number = commit_number + 1; COMMIT")
        self.commit += 1
        self._note({**new, "replaced": replaced})
        return AddResult(dropped, min((row.ts for row in new.get("typed", ())), default=0))

    def _note(self, new: dict[str, list[_New]]) -> None:
        """Record the tables that grew, and the earliest time that their new rows bear on."""
        changes = self.changes
        changes.tables |= {name for name in new if new[name]}
        touched = [row for name in new.keys() - _APART for row in new[name]]
        changes.since = min([changes.since, *(row.ts for row in touched)])
        call_ids = {row.call_id for row in touched} - {""}
        if changes.since and call_ids:
            query = f"""
                SELECT coalesce(min(ts), {NEVER}) FROM (
                    SELECT call_id, ts FROM typed UNION ALL SELECT call_id, ts FROM signs
                    UNION ALL SELECT call_id, ts FROM launches)
                WHERE call_id IN (SELECT unnest(?::VARCHAR[]))
            """
            changes.since = min(changes.since, self.value(query, [list(call_ids)]))

    def take_from(self, path: str, version: int, tables: Collection[str]) -> None:
        """Add the rows of these tables in another history, of any released format."""
        self.attach(path, "other")
        for name in tables:
            columns = schema.column_list(schema.TABLES[name])
            rows = f"SELECT {columns} FROM ({schema.READ_AS[version][name]})"
            is_first = not self.rows(f"FROM memory.{name} LIMIT 1")
            # Rows that were stored as they are have been told apart already.
            if is_first and version == schema.FORMAT_VERSION:
                self.db.execute(f"INSERT INTO memory.{name} {rows}")
            else:
                self.db.execute(_without_repeats(name, rows, into=f"memory.{name}"))
        self.detach("other")

    def apply_tombstones(self, more: Iterable[Tombstone] = ()) -> None:
        """Remove all that is forgotten. Only a new file is free of deleted text."""
        self.define("new_forgotten", "tombstone", [(stone.text(),) for stone in more])
        self._merge("forgotten")
        self.tombstones = tombstones.stored_in(self)
        tombstones.apply(self, self.tombstones, "")

    def _drop_replaced(self) -> list[_New]:
        deletions = (
            """typed USING contexts, new_replaced AS again
               WHERE typed.context = contexts.context AND contexts.log = again.log
                   AND typed.call_id = again.call_id""",
            # A log that was moved or compressed is known by its session.
            f"""typed USING contexts AS earlier, (
                    SELECT DISTINCT agent, session, call_id
                    FROM new_replaced JOIN (SELECT DISTINCT agent, session, log FROM new_contexts)
                    USING (log)) AS again
                WHERE counting_version < {COUNTING_VERSION} AND typed.context = earlier.context
                    AND earlier.agent = again.agent AND earlier.session = again.session
                    AND typed.call_id = again.call_id""",
            """signs USING contexts, new_replaced AS again
               WHERE signs.context = contexts.context AND contexts.log = again.log
                   AND signs.call_id = again.call_id""",
        )
        statements = (f"DELETE FROM {deletion} RETURNING ts, call_id" for deletion in deletions)
        return [row for statement in statements for row in self.records(_New, statement)]

    def _merge(self, name: str) -> list[_New]:
        """Add a table's staged rows, and return those that were new.

        Where their calls do not matter, one row stands for them all.
        """
        table, insert = schema.TABLES[name], _without_repeats(name, f"FROM new_{name}", into=name)
        if name == "replies" and self.is_first_scan:
            insert = "INSERT INTO replies FROM new_replies"
        if name in _APART or not self.changes.since:
            earliest = self.value(f"SELECT min(ts) FROM new_{name}") if name == "typed" else NEVER
            return [_New(earliest, "")] if self.value(insert) else []
        ts = "ts" if "ts" in table else NEVER
        call_id = "call_id" if "call_id" in table else "''"
        return self.records(_New, f"{insert} RETURNING {ts}, {call_id}")


def _without_repeats(name: str, rows: str, into: str) -> str:
    key = schema.column_list(schema.key_of(name))
    return f"""INSERT INTO {into} SELECT DISTINCT ON ({key}) *
               FROM ({rows}) ANTI JOIN {into} USING ({key})"""


def new_id(earlier: str = "") -> str:
    return f"{schema.stable_store_id(earlier) or os.urandom(16).hex()}:{os.urandom(4).hex()}"
