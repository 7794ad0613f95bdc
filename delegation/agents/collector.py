"""Collect the rows from one read of one log, and keep a fault of ours to the call that hit it."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from importlib import import_module
from operator import attrgetter

import msgspec
import orjson
from msgspec.structs import astuple

from delegation.agents import launching, rows
from delegation.agents.adapter import MCP
from delegation.agents.position import Position
from delegation.agents.rows import PATCHED, RAN, REFUSED, SUCCEEDED, SessionContext
from delegation.counting import COUNTING_VERSION, mcp
from delegation.counting.calls import SHELL_TOOLS, WRITING_TOOLS, as_known_tool, count_call
from delegation.counting.writes import LimitError, ShapeError
from delegation.errors import describe_bug, show_if_debugging
from delegation.phrases import storable

PATCH_SUCCESS = "Success. Updated the following files"
# The digest of a call that has no lines, and whose result matters all the same.
ANY_CALL = 1

# Seldom needed, so compiled only then.
_WRITER_NAME = r"(?i)write|edit|patch|replace|create_?file|shell|bash|exec"
_REMOTE = r"(?:[\w+]+://)?+(?:.*@)?+([^/:]{2,})(?::\d+(?=/))?[:/]+([^?#]+)"
_OUR_DENIAL = r"(?is)\b(?:hook|denied)\b.*?\bdelegat"

_PATH_KEYS = frozenset(("file_path", "filePath", "path", "file", "filename"))
_TEXT_KEYS = frozenset(("content", "contents", "file_text", "new_string", "new_str", "patch"))
_LATEST_MS = int(datetime(2200, 1, 1, tzinfo=UTC).timestamp()) * 1000
_MILLISECOND = timedelta(milliseconds=1)
_ROUNDING = datetime(1970, 1, 1, tzinfo=UTC) - _MILLISECOND / 2
_parse_time = datetime.fromisoformat
_NONE_STARTED: set[tuple[str, str]] = set()
_HOUR_MS = 3_600_000
_MAX_TOKENS = (1 << 31) - 1
_AS_STORED = attrgetter(
    *("context", "agent", "log", "log_started", "session", "cwd", "model", "subagent", "launch"),
    *("client_version", "originator", "parent", "forked_from"),
)
_LOGGED_FIELDS = SessionContext._fields.index("context")


class BadRecordError(ValueError):
    """A record lacks what its kind must have."""


_BAD_INPUT = (BadRecordError, LimitError, orjson.JSONDecodeError, msgspec.DecodeError)


def milliseconds(timestamp: object) -> int:
    """Convert ISO 8601 or milliseconds to milliseconds, or to 0 if it is no believable time."""
    if type(timestamp) is int:
        return timestamp if _LATEST_MS // 1000 < timestamp < _LATEST_MS else 0
    try:
        moment = _parse_time(timestamp)  # type: ignore[arg-type]
    except TypeError, ValueError:
        return 0
    at = ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _ROUNDING) // _MILLISECOND
    return at if 0 < at < _LATEST_MS else 0


def canonical_remote(url: str) -> str:
    """Reduce any spelling of a Git URL to `host/owner/name`, without its credentials."""
    match = re.match(_REMOTE, storable(url))
    if not match or match[1] == "..":
        return ""
    return f"{match[1]}/{match[2]}".rstrip("/").removesuffix(".git").lower()


def may_be_writing_tool(tool: str, fields: object) -> bool:
    keys = fields.keys() if isinstance(fields, dict) else set[str]()
    return bool(re.search(_WRITER_NAME, tool) or (keys & _PATH_KEYS and keys & _TEXT_KEYS))


def hash_call_input(fields: object) -> int:
    """Hash a call's input to a number above 0, without the switches that a copy may fill in."""
    if isinstance(fields, dict):
        fields = {key: value for key, value in fields.items() if type(value) is not bool}
    return zlib.crc32(msgspec.json.encode(fields, order="sorted")) or 1


class Collector:
    def __init__(self, agent: str, path: str, position: Position, replaces: bool = False) -> None:
        self.agent = agent
        self.path = path
        self.log = storable(path)
        self.position = position
        # The log's start, in milliseconds. It is the time of any record that has none.
        self.started = 0
        self.writes: list[rows.WriteRow] = []
        self.outcomes: list[rows.CallOutcome] = []
        self.main_models: list[rows.MainModel] = []
        self.quotas: list[rows.QuotaRow] = []
        self.signs: list[rows.UncountedEvent] = []
        self.folders: set[rows.WorkingFolder] = set()
        self.unreadable: set[str] = set()
        self._replies: dict[str, rows.ReplyUsage] = {}
        self._launches: list[rows.AgentLaunch] = []
        self._hours: dict[tuple[int, int], list[int]] = {}
        self._contexts: dict[SessionContext, SessionContext] = {}
        # When a known log is read from its start, each call replaces its earlier rows.
        self._replaces = replaces
        self.continued = False
        self._called: list[str] = []

    def read(self) -> int:
        """Collect what is new since the position, update that, and return the bytes read."""
        bytes_read: int = import_module(f"{__package__}.{self.agent}.reader").read(self)
        return bytes_read

    def contexts(self) -> list[SessionContext]:
        return list(self._contexts.values())

    def tables(self) -> dict[str, Sequence[Sequence[object]]]:
        """Return rows, with their values in the order of the history's columns."""
        # Signs that belong to no call are filed under an empty id.
        again = ["", *self._called] if self._replaces and not self.continued else []
        found: dict[str, Iterable[rows.Row]] = {
            "replaced": [rows.RereadCall(self.log, call_id) for call_id in again],
            "typed": self.writes,
            "outcomes": self.outcomes,
            "replies": self._replies.values(),
            "quotas": self.quotas,
            "main_models": self.main_models,
            "signs": self.signs,
            "launches": self._launches,
            "activity": [
                rows.CallTime(context, at)
                for (context, _), times in self._hours.items()
                for at in {min(times), max(times)}
            ],
        }
        return {
            "contexts": [_AS_STORED(context) for context in self._contexts.values()],
            **{table: list(map(astuple, made)) for table, made in found.items()},
        }

    def each[Item, *Shared](
        self, take: Callable[[Item, *Shared], object], items: Iterable[Item], *shared: *Shared
    ) -> None:
        """Take records or calls one by one. What goes wrong with one costs no other."""
        for item in items:
            try:
                take(item, *shared)
            except Exception as error:
                self.contain(error)

    def contain(
        self, error: Exception, context: int = 0, call_id: str = "", timestamp: object = None
    ) -> None:
        if isinstance(error, _BAD_INPUT):
            self.position.bad_lines += 1
            return
        show_if_debugging(error)
        context = context or self.context(SessionContext("", ""))
        # With no time of its own, it may be as recent as the log.
        at = milliseconds(timestamp) or self.position.modified_ns // 1_000_000
        self.sign(context, call_id, at, rows.OUR_FAULT, describe_bug(error))

    def context(
        self, context: SessionContext, launch_cwd: str = "", remote: str | None = None
    ) -> int:
        """Return the number under which rows name this context. Folders come normalized."""
        if context not in self._contexts:
            identity = orjson.dumps((self.agent, self.log, self.started, *context[:_LOGGED_FIELDS]))
            number = int.from_bytes(hashlib.blake2b(identity, digest_size=7).digest())
            self._contexts[context] = context._replace(
                context=number, agent=self.agent, log=self.log, log_started=self.started
            )
            self.folders.add(rows.WorkingFolder(context.cwd, launch_cwd, remote))
        return self._contexts[context].context

    def time(self, timestamp: object) -> int:
        return milliseconds(timestamp) or self.started

    def call(
        self,
        context: int,
        call_id: str,
        timestamp: object,
        tool: str,
        fields: object,
        cwd: str,
        from_event: bool = False,
        began: int = 0,
    ) -> int:
        """Count a call, and return its digest if its result matters, or else 0.

        The tool is one of the counter's, or an MCP tool. An event may say when its call `began`.
        """
        self._called.append(call_id)
        try:
            shape, given, cwd = as_known_tool(tool, fields, cwd)
            if shape not in WRITING_TOOLS:
                return self.other_call(context, call_id, timestamp, tool, fields)
            dialect = SHELL_TOOLS.get(shape)
            writes, started = count_call(shape, given, cwd), _NONE_STARTED
            if dialect and isinstance(given, dict):
                started = launching.agents_started_by(given["command"], dialect)
        except ShapeError:
            needs = RAN if dialect else SUCCEEDED
            self.sign(context, call_id, timestamp, rows.UNREADABLE_CALL, tool, needs)
            self.unreadable.add(call_id)
            return ANY_CALL
        except Exception as error:
            self.contain(error, context, call_id, timestamp)
            return 0
        if not (writes or started):
            return 0
        digest, at = hash_call_input(fields), self.time(timestamp)
        # An event does not hold the input as it was typed.
        stored = 0 if from_event else digest
        for part, write in enumerate(writes):
            needs = RAN if not write.must_apply else PATCHED if dialect else SUCCEEDED
            where = (context, call_id, stored, at, from_event, part)
            what = (write.channel, "\n".join(write.paths), write.added, write.removed)
            self.writes.append(rows.WriteRow(*where, *what, write.visible, needs, COUNTING_VERSION))
        self._launches += [
            rows.AgentLaunch(context, call_id, stored, began or at, at, how, program)
            for how, program in sorted(started)
        ]
        return digest

    def other_call(
        self, context: int, call_id: str, timestamp: object, tool: str, fields: object
    ) -> int:
        """Note a tool that is not counted, if it looks as though it writes."""
        is_foreign = tool.startswith("mcp_") or "__" in tool
        if mcp.may_write_unseen(fields) or (not is_foreign and may_be_writing_tool(tool, fields)):
            self.sign(context, call_id, timestamp, rows.UNKNOWN_TOOL, tool, RAN)
            return ANY_CALL
        return 0

    def bridged(self, call_id: str, call: tuple[int, int, str], ended: int, result: str) -> None:
        """Note the ids in the result of an MCP call, given its context, time and tool."""
        for name in launching.session_ids_in_result(result):
            named = hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()
            self._launches.append(
                rows.AgentLaunch(call[0], call_id, 0, call[1], ended, MCP, call[2][:80], named)
            )

    def outcome(self, call_id: str, digest: int, level: int) -> None:
        self.outcomes.append(rows.CallOutcome(self.agent, call_id, digest, level, COUNTING_VERSION))

    def sign(
        self,
        context: int,
        call_id: str,
        timestamp: object,
        kind: str,
        tool: str = "",
        needs: int = REFUSED,
    ) -> None:
        at = self.time(timestamp)
        self.signs.append(rows.UncountedEvent(context, call_id, at, kind, tool[:80], needs))

    def active(self, context: int, at: int) -> None:
        """Note a tool call of any kind."""
        self._hours.setdefault((context, at // _HOUR_MS), []).append(at)

    def made(self, reply_id: str, call_id: str) -> None:
        """Note that this reply's tokens paid for the call."""
        if reply := self._replies.get(reply_id):
            reply.calls = f"{reply.calls} {call_id}" if reply.calls else call_id

    def refused(self, context: int, call_id: str, timestamp: object, reason: str) -> None:
        if re.search(_OUR_DENIAL, reason[:400]):
            self.sign(context, call_id, timestamp, rows.OUR_DENIAL)

    def reply(self, reply: rows.ReplyUsage) -> None:
        # With any of them negative, so is this.
        bits = reply.input | reply.cache_read | reply.cache_write | reply.output
        if 0 < bits | reply.long_cache_write | reply.searches <= _MAX_TOKENS:
            if earlier := self._replies.get(reply.reply_id):
                reply.ts, reply.calls = earlier.ts, earlier.calls
            self._replies[reply.reply_id] = reply
