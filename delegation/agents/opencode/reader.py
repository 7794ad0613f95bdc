"""OpenCode's SQLite database. Recorded from 1.19.5 and 2.2.5.

It also holds credentials, so it is opened read-only, never copied, and only the session tables
can be read.
"""

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from delegation.agents import foreign_tools, lenient_json
from delegation.agents.adapter import INTERACTIVE
from delegation.agents.collector import BadRecordError, Collector, milliseconds
from delegation.agents.rows import ReplyUsage, SessionContext
from delegation.counting.paths import normalize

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
# A row of a table whose columns differ between versions.
_Row = dict[str, Any]


class _Cursor(Struct):
    """The latest update and the last row that were read from a table."""

    updated: int = 0
    row: int = 0


class _Kind(Struct):
    """A record's kind, which is read first, since records of other kinds may have any shape."""

    type: Any = None
    role: Any = None


class _Times(Struct):
    start: Any = None
    created: Any = None


class _State(Struct):
    status: str = ""
    input: Any = None
    output: Any = None
    content: Any = None
    time: _Times | None = None


class _Item(Struct, rename={"call_id": "callID"}):
    type: str = ""
    id: Any = None
    call_id: Any = None
    name: Any = None
    tool: Any = None
    state: _State | None = None
    time: _Times | None = None


class _Model(Struct):
    id: str | None = None


class _Cached(Struct, frozen=True):
    read: int = 0
    write: int = 0


class _Tokens(Struct):
    """A reply's token counts, none of which is part of another."""

    input: int = 0
    cache: _Cached = _Cached()
    output: int = 0
    reasoning: int = 0


class _Message(Struct, rename={"model_id": "modelID"}):
    model_id: str | None = None
    model: _Model | None = None
    tokens: _Tokens | None = None
    content: list[_Item] | None = None
    time: _Times | None = None


_KIND = msgspec.json.Decoder(_Kind)
_ITEM = msgspec.json.Decoder(_Item, strict=False)
_MESSAGE = msgspec.json.Decoder(_Message, strict=False)


def _only_session_tables(action: int, table: str | None, *_: object) -> int:
    forbidden = action == sqlite3.SQLITE_READ and table not in (*_TABLES, "sqlite_master")
    return sqlite3.SQLITE_DENY if forbidden else sqlite3.SQLITE_OK


def read(found: Collector) -> int:
    try:
        with closing(sqlite3.connect(Path(found.path).as_uri() + "?mode=ro", uri=True)) as db:
            db.row_factory, db.text_factory = sqlite3.Row, lambda b: b.decode(errors="replace")
            db.set_authorizer(_only_session_tables)
            db.execute("BEGIN")
            return _Reading(db, found).run()
    except sqlite3.Error as error:
        # Under any other name it may be another program's file.
        is_other = not os.path.basename(found.path).startswith("opencode")
        if is_other and error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            return 0
        raise OSError(str(error)) from error


class _Reading:
    def __init__(self, db: sqlite3.Connection, found: Collector) -> None:
        self._db, self._found = db, found
        state = found.position.state
        self._cursors = msgspec.msgpack.decode(state, type=dict[str, _Cursor]) if state else {}
        self._tables = {row["name"] for row in db.execute("SELECT name FROM sqlite_master")}
        tables = [table for table in _TABLES[:2] if table in self._tables]
        sessions = [dict(row) for table in tables for row in db.execute(f"SELECT * FROM {table}")]
        self._sessions = {row["id"]: _author(row) for row in sessions}
        self._starts = {row["id"]: milliseconds(row.get("time_created")) for row in sessions}
        self._checked: set[str] = set()
        found.continued = bool(self._cursors)

    def run(self) -> int:
        # Version 1 keeps calls in `part`, and only tokens in `message`.
        wanted = {"part", "session_message", "message"}
        position, bytes_read = self._found.position, 0
        for table in sorted(wanted & self._tables):
            cursor = self._cursors.get(table, _Cursor())
            for row in self._changed(table, cursor):
                bytes_read += len(row["data"])
                bad_before = position.bad_lines
                self._found.each(self._part if table == "part" else self._message, [row])
                # A bad row that is read again was counted the first time.
                if row["rowid"] <= cursor.row:
                    position.bad_lines = bad_before
        position.state = msgspec.msgpack.encode(self._cursors)
        return bytes_read

    def _changed(self, table: str, cursor: _Cursor) -> Iterator[_Row]:
        only_tools = """AND data LIKE '%"tool"%'""" if table == "part" else ""
        newest = f"SELECT max(time_updated), max(rowid) FROM {table}"
        updated, last_row = self._db.execute(newest).fetchone()
        changed = "(time_updated >= ? OR rowid > ?)"
        query = f"SELECT rowid AS rowid, * FROM {table} WHERE {changed} {only_tools}"
        for row in self._db.execute(query, (cursor.updated - _OVERLAP_MS, cursor.row)):
            yield {**row, "data": _text(row["data"])}
        latest = min(updated, int(time.time() * 1000)) if isinstance(updated, int) else 0
        self._cursors[table] = _Cursor(latest, last_row or 0)

    def _author_of(self, session: str) -> SessionContext:
        author = self._sessions.get(session) or SessionContext(session, "")
        if session not in self._checked and "session_message" in self._tables and not author.parent:
            self._checked.add(session)
            query = "SELECT data FROM session_message WHERE session_id = ? AND type = 'user'"
            prompts = (
                lenient_json.loads(_text(data)) for (data,) in self._db.execute(query, (session,))
            )
            # In version 2, only a prompt from the terminal interface has this key.
            if any(isinstance(prompt, dict) and "agents" in prompt for prompt in prompts):
                author = self._sessions[session] = author._replace(launch=INTERACTIVE)
        return author

    def _context(self, row: _Row, message: _Message) -> tuple[int, str]:
        author = self._author_of(str(row["session_id"]))
        model = message.model_id or (message.model and message.model.id) or ""
        # Many sessions share this log, and each has a start of its own.
        self._found.started = self._starts.get(author.session, 0)
        return self._found.context(author._replace(model=model)), author.cwd

    def _part(self, row: _Row) -> None:
        if lenient_json.decode(_KIND, row["data"]).type != "tool":
            return
        query = "SELECT data FROM message WHERE id = ?"
        owner = (
            "message" in self._tables and self._db.execute(query, (row["message_id"],)).fetchone()
        )
        message = lenient_json.decode(_MESSAGE, _text(owner["data"])) if owner else _Message()
        part = lenient_json.decode(_ITEM, row["data"])
        part.id = part.call_id or row["id"]
        self._call(part, row, message)

    def _message(self, row: _Row) -> None:
        if (row.get("type") or lenient_json.decode(_KIND, row["data"]).role) != "assistant":
            return
        message = lenient_json.decode(_MESSAGE, row["data"])
        if tokens := message.tokens:
            context, _ = self._context(row, message)
            at = self._found.time(_time(row, message.time))
            usage = (tokens.input, tokens.cache.read, tokens.cache.write, 0)
            output = tokens.output + tokens.reasoning
            self._found.reply(ReplyUsage(context, str(row["id"]), at, *usage, output))
        calls = [item for item in message.content or () if item.type == "tool"]
        self._found.each(self._call, calls, row, message)

    def _call(self, item: _Item, row: _Row, message: _Message) -> None:
        state, name = item.state, item.name or item.tool
        if not (state and name and item.id):
            raise BadRecordError("a call with no id, name or state")
        if state.status not in ("completed", "error"):
            return
        context, cwd = self._context(row, message)
        at = _time(row, state.time or item.time)
        # Some providers number their calls from zero in every session.
        call_id = str(item.id) if len(str(item.id)) >= 20 else f"{item.id}@{at}"
        where, fields = (context, call_id, at), foreign_tools.parse_arguments(state.input)
        if digest := foreign_tools.record_call(self._found, where, str(name), fields, cwd, _TOOLS):
            level = foreign_tools.outcome_level(
                state.status == "completed", state.output or state.content
            )
            self._found.outcome(call_id, digest, level)


def _text(cell: object) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def _time(row: _Row, times: _Times | None) -> object:
    own = times and (times.start or times.created)
    return own or row.get("time_created") or row["time_updated"]


def _author(session: _Row) -> SessionContext:
    version, parent = str(session.get("version") or ""), str(session.get("parent_id") or "")
    asks_questions = "permission" in session and '"question"' not in str(session["permission"])
    by_person = asks_questions and not parent and _MARKS_HEADLESS_RUNS.match(version)
    return SessionContext(
        session=str(session["id"]),
        cwd=normalize(str(session.get("directory") or "")),
        subagent=bool(parent),
        launch=INTERACTIVE if by_person else "",
        client_version=version,
        parent=parent,
    )
