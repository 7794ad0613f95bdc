"""What reading logs yields: rows for the history. They hold counts and names, never text."""

import hashlib
import re
from datetime import UTC, datetime
from typing import NamedTuple

import orjson

from delegation.counting import COUNTING_VERSION
from delegation.counting.calls import SHELL_TOOLS, count_call
from delegation.counting.writes import ShapeError
from delegation.phrases import storable

# How far a call got. A write counts once any copy of its call got as far as it needs.
REFUSED, RAN, SUCCEEDED, PATCHED = range(4)
PATCH_SUCCESS = "Success. Updated the following files"

# Signs that a client writes in a way that we cannot count.
UNKNOWN_TOOL = "unknown tool"
UNREADABLE_CALL = "unreadable call"
UNEXPLAINED_WRITE = "unexplained write"
# This one is a sign only in a session that has no events for its patches.
PATCH_IN_CODE = "patch in code mode"
QUOTA = "quota"

_WRITER_NAME = re.compile(r"write|edit|patch|replace|create_?file|shell|bash|exec", re.IGNORECASE)
_REMOTE = re.compile(r"(?:[\w+]+://)?+(?:.*@)?+([^/:]{2,})(?::\d+(?=/))?[:/]+([^?#]+)")
_PATH_KEYS = frozenset(("file_path", "filePath", "path", "file", "filename"))
_TEXT_KEYS = frozenset(("content", "contents", "file_text", "new_string", "new_str", "patch"))
_LATEST_TIME = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
_RECENT_CALLS = 8
_MAX_WAITING = 100_000

Rows = dict[str, list[tuple[object, ...]]]


class Context(NamedTuple):
    """Who made a call, and where. In the order of the history's `contexts` table."""

    session: str
    cwd: str
    model: str = ""
    subagent: bool = False
    launch: str = ""
    client_version: str = ""
    originator: str = ""
    parent: str = ""
    forked_from: str = ""


def milliseconds(timestamp: object) -> int:
    """A time in ISO 8601 or in milliseconds, as the latter. 0 if it is no believable time."""
    if type(timestamp) is int:
        return timestamp if _LATEST_TIME < timestamp < _LATEST_TIME * 1000 else 0
    try:
        moment = datetime.fromisoformat(timestamp)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return 0
    seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return int(seconds * 1000 + 0.5) if 0 < seconds < _LATEST_TIME else 0


def canonical_remote(url: str) -> str:
    """`host/owner/name` however a Git URL is spelled, and never its credentials."""
    match = _REMOTE.match(storable(url))
    if not match or match[1] == "..":
        return ""
    return f"{match[1]}/{match[2]}".rstrip("/").removesuffix(".git").lower()


def looks_like_writer(tool: str, fields: object) -> bool:
    keys = fields.keys() if isinstance(fields, dict) else set[str]()
    return bool(_WRITER_NAME.search(tool) or (keys & _PATH_KEYS and keys & _TEXT_KEYS))


def trim(waiting: dict[str, bool]) -> None:
    """Bound the calls that wait for a result. One that is dropped still joins in the history."""
    for call_id in list(waiting)[:-_RECENT_CALLS]:
        if len(waiting) > _MAX_WAITING or not waiting[call_id]:
            del waiting[call_id]


class Collector:
    """The rows from one read of one log."""

    def __init__(self, agent: str, path: str, replaces: bool = False, tokens: bool = False) -> None:
        self.agent = agent
        self.path = path
        self.log = storable(path)
        # Counting tokens means parsing every reply, so it is done only once someone asks.
        self.tokens = tokens
        # The log's start, in milliseconds. It is the time of any record that has none.
        self.started = 0
        self.writes: list[tuple[object, ...]] = []
        self.replies: dict[str, tuple[object, ...]] = {}
        self.main_models: list[tuple[object, ...]] = []
        # A working directory, the folder the session began in, and its repository if logged.
        self.places: set[tuple[str, str, str | None]] = set()
        self.unreadable: set[str] = set()
        self._outcomes: list[tuple[object, ...]] = []
        self._signs: list[tuple[object, ...]] = []
        self._contexts: dict[Context, int] = {}
        # When a known log is read from its start, each call replaces its earlier rows.
        self._replaces = replaces
        self.continued = False
        self._replaced: list[tuple[object, ...]] = []

    def rows(self) -> Rows:
        contexts: list[tuple[object, ...]] = [
            (number, self.agent, self.log, self.started, *context)
            for context, number in self._contexts.items()
        ]
        return {
            "replaced": self._replaced,
            "contexts": contexts,
            "typed": self.writes,
            "outcomes": self._outcomes,
            "replies": list(self.replies.values()),
            "main_models": self.main_models,
            "signs": self._signs,
        }

    def context(self, context: Context, launch_cwd: str = "", remote: str | None = None) -> int:
        """Return the id under which rows name this context. Folders come normalized."""
        if context not in self._contexts:
            identity = orjson.dumps((self.agent, self.log, self.started, *context))
            digest = hashlib.blake2b(identity, digest_size=7).digest()
            self._contexts[context] = int.from_bytes(digest)
            self.places.add((context.cwd, launch_cwd, remote))
        return self._contexts[context]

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
    ) -> bool:
        """Count a call in one of the counter's shapes, and say whether its result matters."""
        if self._replaces and not self.continued:
            self._replaced.append((self.log, call_id))
        try:
            writes = count_call(tool, fields, cwd)
        except ShapeError:
            needs = RAN if tool in SHELL_TOOLS else SUCCEEDED
            self.sign(context, call_id, timestamp, UNREADABLE_CALL, tool, needs)
            self.unreadable.add(call_id)
            return True
        if not writes:
            return False
        at, in_shell = self.time(timestamp), tool in SHELL_TOOLS
        for part, write in enumerate(writes):
            needs = RAN if not write.must_apply else PATCHED if in_shell else SUCCEEDED
            paths = "\n".join(write.paths)
            counts = (write.added, write.removed, write.visible, needs, COUNTING_VERSION)
            self.writes.append(
                (context, call_id, at, from_event, part, write.channel, paths, *counts)
            )
        return True

    def other_call(
        self, context: int, call_id: str, timestamp: object, tool: str, fields: object
    ) -> bool:
        """Note a tool that the reader does not know, if it looks as though it writes."""
        suspect = not (tool.startswith("mcp_") or "__" in tool) and looks_like_writer(tool, fields)
        if suspect:
            self.sign(context, call_id, timestamp, UNKNOWN_TOOL, tool, RAN)
        return suspect

    def outcome(self, call_id: str, level: int) -> None:
        self._outcomes.append((self.agent, call_id, level, COUNTING_VERSION))

    def sign(
        self,
        context: int,
        call_id: str,
        timestamp: object,
        kind: str,
        tool: str = "",
        needs: int = REFUSED,
    ) -> None:
        self._signs.append((context, call_id, self.time(timestamp), kind, tool[:80], needs))

    def reply(self, context: int, reply_id: str, timestamp: object, tokens: int) -> None:
        """Note a reply's output tokens. Its later rows may repeat it with a larger count."""
        earlier = self.replies.get(reply_id)
        if 0 < tokens < 1 << 31 and (earlier is None or earlier[3] != tokens):
            at = earlier[2] if earlier else self.time(timestamp)
            self.replies[reply_id] = (context, reply_id, at, tokens)
