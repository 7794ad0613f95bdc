"""Gemini CLI's chat recordings. Recorded from 0.72.0.

A message is appended again whenever it changes, so a call is taken once it has a final status.
"""

from bisect import bisect_left
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from delegation.agents import foreign_tools, lenient_json
from delegation.agents.adapter import INTERACTIVE
from delegation.agents.collector import Collector, milliseconds
from delegation.agents.jsonl import MAX_LINE_BYTES, LineReader
from delegation.agents.rows import ReplyUsage, SessionContext
from delegation.counting.paths import normalize
from delegation.system import files

_TOOLS = {"write_file": "Write", "replace": "Edit", "run_shell_command": "Bash", "write_todos": ""}


class _Call(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Any = None
    status: str = ""
    timestamp: Any = None
    result: Raw = Raw()


class _Tokens(Struct, gc=False):
    input: int | None = None
    # Part of the input. The other two are beside the input and the output.
    cached: int | None = None
    tool: int | None = None
    thoughts: int | None = None
    output: int | None = None


class _Row(Struct, gc=False, rename="camel"):
    """A header, a message, or a whole session with its messages."""

    session_id: str | None = None
    start_time: Any = None
    kind: str | None = None
    type: Any = None
    id: str | None = None
    timestamp: Any = None
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[_Call] | None = None
    messages: list[_Row] | None = None
    update: _Row | None = msgspec.field(default=None, name="$set")


_PROMPTS = msgspec.json.Decoder(list[_Row], strict=False)
_SAME_PROMPT_MS = 1000


class Reader(LineReader):
    decoder = msgspec.json.Decoder(_Row, strict=False)
    record_types = ("gemini",)

    author: SessionContext | None = None
    prompted_at: int = 0

    def start_time(self, row: _Row) -> int:
        return milliseconds(row.start_time or row.timestamp)

    def feed(self, row: _Row, found: Collector) -> None:
        if self.author is None:
            session = row.session_id or Path(found.log).stem
            # A subagent's log is in a folder named for its parent.
            folder = Path(found.log).parent.name
            parent = folder if row.kind == "subagent" and folder != "chats" else ""
            root = _project_root(found.path)
            self.author = SessionContext(
                session, root, subagent=row.kind == "subagent", parent=parent
            )
        if row.type == "user":
            self.prompted_at = milliseconds(row.timestamp)
        found.each(self.feed, filter(None, (row.update, *(row.messages or ()))), found)
        if not (row.tool_calls or row.tokens):
            return
        if not (self.author.launch or self.author.subagent) and self._was_typed(found.path):
            self.author = self.author._replace(launch=INTERACTIVE)
        context = found.context(self.author._replace(model=row.model or ""))
        if (tokens := row.tokens) and row.id:
            cached = tokens.cached or 0
            fresh = max(0, (tokens.input or 0) - cached) + (tokens.tool or 0)
            output = (tokens.output or 0) + (tokens.thoughts or 0)
            at = found.time(row.timestamp)
            found.reply(ReplyUsage(context, row.id, at, fresh, cached, 0, 0, output))
        found.each(_take_call, row.tool_calls or (), row, context, self.author.cwd, found)

    def _was_typed(self, log: str) -> bool:
        """Say whether a person typed the prompt. After `/clear`, only its time can tell."""
        path = str(_project_folder(log) / "logs.json")
        sessions, times = _typed_prompts(path, files.signature(path))
        nearest = bisect_left(times, self.prompted_at - _SAME_PROMPT_MS)
        is_near = nearest < len(times) and times[nearest] <= self.prompted_at + _SAME_PROMPT_MS
        return is_near or bool(self.author and self.author.session in sessions)


@lru_cache(maxsize=16)
def _typed_prompts(path: str, signature: object) -> tuple[set[str | None], list[int]]:
    """Return the sessions and times of prompts that were typed in the terminal interface."""
    try:
        text = files.read(path).decode("utf-8-sig", "replace")
        prompts = lenient_json.decode(_PROMPTS, text or "[]")
    except msgspec.DecodeError:
        prompts = []
    times = filter(None, (milliseconds(prompt.timestamp) for prompt in prompts))
    return {prompt.session_id for prompt in prompts}, sorted(times)


def _project_folder(log: str) -> Path:
    return next(folder for folder in Path(log).parents if folder.name == "chats").parent


def _take_call(call: _Call, row: _Row, context: int, cwd: str, found: Collector) -> None:
    if call.id and call.status in ("success", "error", "cancelled"):
        where = (context, call.id, call.timestamp or row.timestamp)
        fields = foreign_tools.parse_arguments(call.args)
        if digest := foreign_tools.record_call(found, where, call.name, fields, cwd, _TOOLS):
            level = foreign_tools.outcome_level(call.status == "success", bytes(call.result))
            found.outcome(call.id, digest, level)


def _project_root(log: str) -> str:
    """Find a log's project in a file beside `chats`, or else in the list of projects."""
    project = _project_folder(log)
    root = files.read(str(project / ".project_root")).decode(errors="replace").strip()
    try:
        listed = files.read(str(project.parent.parent / "projects.json"))
        names = msgspec.json.decode(listed, type=dict[str, dict[str, str]])["projects"]
    except msgspec.DecodeError, KeyError:
        names = {}
    return normalize(root or next((path for path in names if names[path] == project.name), ""))


def read(found: Collector) -> int:
    path, position = Path(found.path), found.position
    if "chats" not in path.parts[-3:-1]:
        return 0
    if path.suffix == ".jsonl":
        return Reader.read(found)
    # Older versions write the whole session again as one document.
    if position.size > MAX_LINE_BYTES:
        position.problem = f"is one JSON document of over {MAX_LINE_BYTES >> 20} MiB"
        return 0
    content, reader = path.read_bytes(), Reader()
    try:
        session = lenient_json.decode(reader.decoder, content.decode("utf-8-sig", "replace"))
    except msgspec.DecodeError:
        position.bad_lines = 1
    else:
        found.started, position.bad_lines = reader.start_time(session), 0
        found.each(reader.feed, [session], found)
    return len(content)
