"""OpenCode's SQLite database. Recorded from 1.19.5 and 2.2.5.

It also holds credentials, so it is opened read-only, never copied, and only the session tables
can be read.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from delegation.agents import translation
from delegation.agents.collector import Collector, Context, milliseconds
from delegation.cache.positions import Position
from delegation.counting.paths import normalize
from delegation.gate.roles import INTERACTIVE

if TYPE_CHECKING:
    from sqlite3 import Connection

VARIABLES = ("XDG_DATA_HOME",)
FOLDERS = {".": 0}
SUFFIXES = (".db",)

_TOOLS = {
    "write": "Write",
    "edit": "Edit",
    "multiedit": "MultiEdit",
    "apply_patch": "apply_patch",
    "patch": "apply_patch",
    "bash": "Bash",
    "shell": "Bash",
    **dict.fromkeys(("todowrite", "execute"), ""),
}
_TABLES = ("session_v2", "session", "message", "part", "session_message")
# Rows are updated in place, and two sessions can commit out of order.
_OVERLAP_MS = 60_000
# In these versions `opencode run` forbids questions, so a session that allows them had a person.
_MARKS_HEADLESS_RUNS = re.compile(r"1\.(?:[2-9]|\d\d+)\.")
_UNPARSED = (ValueError, TypeError, AttributeError, KeyError, RecursionError, msgspec.DecodeError)

# By table: the latest update and the last row that were read.
_Cursors = dict[str, tuple[int, int]]
Json = dict[str, Any]


def home() -> str:
    return os.path.join(os.environ.get("XDG_DATA_HOME") or "~/.local/share", "opencode")


def read(found: Collector, position: Position) -> int:
    import sqlite3

    def only_session_tables(action: int, table: str | None, *_: object) -> int:
        forbidden = action == sqlite3.SQLITE_READ and table not in (*_TABLES, "sqlite_master")
        return sqlite3.SQLITE_DENY if forbidden else sqlite3.SQLITE_OK

    if not os.path.basename(found.path).startswith("opencode"):
        return 0
    try:
        with closing(sqlite3.connect(Path(found.path).as_uri() + "?mode=ro", uri=True)) as db:
            db.row_factory, db.text_factory = sqlite3.Row, lambda b: b.decode(errors="replace")
            db.set_authorizer(only_session_tables)
            db.execute("BEGIN")
            return _Reading(db, found, position).run()
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


class _Reading:
    def __init__(self, db: "Connection", found: Collector, position: Position) -> None:
        self._db, self._found, self._position = db, found, position
        self._cursors = (
            msgspec.msgpack.decode(position.state, type=_Cursors) if position.state else {}
        )
        self._tables = {row["name"] for row in db.execute("SELECT name FROM sqlite_master")}
        self._bytes_read = 0
        tables = [table for table in _TABLES[:2] if table in self._tables]
        sessions = [dict(row) for table in tables for row in db.execute(f"SELECT * FROM {table}")]
        self._sessions = {row["id"]: _author(row) for row in sessions}
        self._starts = {row["id"]: milliseconds(row.get("time_created")) for row in sessions}
        found.continued = bool(self._cursors)

    def run(self) -> int:
        # Version 1 keeps calls in `part`, and only tokens in `message`.
        wanted = {"part", "session_message", "message" if self._found.tokens else ""}
        for table in sorted(wanted & self._tables):
            take = self._part if table == "part" else self._message
            _, last_row = self._cursors.get(table, (0, 0))
            for row in self._changed(table):
                try:
                    self._bytes_read += len(row["data"])
                    take(row, msgspec.json.decode(row["data"]))
                except _UNPARSED:
                    self._position.bad_lines += row["rowid"] > last_row
        self._position.state = msgspec.msgpack.encode(self._cursors)
        return self._bytes_read

    def _changed(self, table: str) -> Iterator[Json]:
        updated, last_row = self._cursors.get(table, (0, 0))
        only_tools = """AND data LIKE '%"tool"%'""" if table == "part" else ""
        newest = self._db.execute(f"SELECT max(time_updated), max(rowid) FROM {table}").fetchone()
        changed = "(time_updated >= ? OR rowid > ?)"
        query = f"SELECT rowid AS rowid, * FROM {table} WHERE {changed} {only_tools}"
        yield from map(dict, self._db.execute(query, (updated - _OVERLAP_MS, last_row)))
        latest = newest[0] if isinstance(newest[0], int) else 0
        self._cursors[table] = (min(latest, int(time.time() * 1000)), newest[1] or 0)

    def _context(self, row: Json, message: Json) -> tuple[int, str]:
        author = self._sessions.get(row["session_id"]) or Context(str(row["session_id"]), "")
        model = message.get("modelID") or (message.get("model") or {}).get("id") or ""
        # Many sessions share this log, and each has a start of its own.
        self._found.started = self._starts.get(author.session, 0)
        return self._found.context(author._replace(model=str(model))), author.cwd

    def _part(self, row: Json, part: Json) -> None:
        if part.get("type") == "tool":
            query = "SELECT data FROM message WHERE id = ?"
            owner = (
                "message" in self._tables
                and self._db.execute(query, (row["message_id"],)).fetchone()
            )
            message = msgspec.json.decode(owner["data"]) if owner else {}
            self._call(row, message, part.get("callID") or row["id"], part["tool"], part)

    def _message(self, row: Json, message: Json) -> None:
        if (row.get("type") or message.get("role")) != "assistant":
            return
        if self._found.tokens and (tokens := message.get("tokens")):
            output = int(tokens.get("output", 0) + tokens.get("reasoning", 0))
            self._found.reply(
                self._context(row, message)[0], str(row["id"]), _time(row, message), output
            )
        for item in message.get("content") or ():
            if item.get("type") == "tool":
                self._call(row, message, item["id"], item.get("name") or item["tool"], item)

    def _call(self, row: Json, message: Json, call_id: object, name: object, item: Json) -> None:
        state = item["state"]
        if state.get("status") not in ("completed", "error"):
            return
        context, cwd = self._context(row, message)
        at = _time(row, state if "time" in state else item)
        # Some providers number their calls from zero in every session.
        call_id = str(call_id) if len(str(call_id)) >= 20 else f"{call_id}@{at}"
        fields = translation.arguments(state.get("input"))
        if translation.record_call(
            self._found, (context, call_id, at), str(name), fields, cwd, _TOOLS
        ):
            output = state.get("output") or state.get("content")
            self._found.outcome(call_id, translation.level(state["status"] == "completed", output))


def _time(row: Json, item: Json) -> object:
    times = item.get("time") or {}
    return (
        times.get("start") or times.get("created") or row.get("time_created") or row["time_updated"]
    )


def _author(session: Json) -> Context:
    version, parent = str(session.get("version") or ""), str(session.get("parent_id") or "")
    asks_questions = "permission" in session and '"question"' not in str(session["permission"])
    by_person = asks_questions and not parent and _MARKS_HEADLESS_RUNS.match(version)
    return Context(
        session=str(session["id"]),
        cwd=normalize(str(session.get("directory") or "")),
        subagent=bool(parent),
        launch=INTERACTIVE if by_person else "",
        client_version=version,
        parent=parent,
    )
