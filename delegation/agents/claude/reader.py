"""Claude Code's transcripts. Checked against 1.0.100, 2.0.60, 2.1.50 and 2.1.358."""

import os
import re
from typing import Any

import msgspec
import orjson
from msgspec import Raw, Struct
from stringzilla import Str

from delegation.agents import rows
from delegation.agents.collector import ANY_CALL, PATCH_SUCCESS, Collector
from delegation.agents.jsonl import LineReader, Marks, offsets_of
from delegation.agents.rows import PATCHED, RAN, REFUSED, SUCCEEDED, ReplyUsage, SessionContext
from delegation.counting import mcp
from delegation.counting.calls import WRITING_TOOLS
from delegation.counting.paths import normalize

_ABSENT = Raw()
_SUBAGENT_TOOLS = ("Agent", "Task")
_NEVER_WRITE = frozenset(
    ("Read", "Grep", "Glob", "LS", "Agent", "Task", "Skill", "WebFetch", "WebSearch", "ToolSearch")
) | {"TodoWrite", "TaskCreate", "TaskUpdate", "BashOutput", "KillShell", "KillBash", "ExitPlanMode"}
# Version 1.0 and MCP tools give a failed command's bare output, so words must tell a refusal.
_REFUSAL = (
    r"<tool_use_error>|The user doesn't want|Permission|Claude requested|\[Request interrupted"
    r"|\w+ operation blocked|PreToolUse:"
)


class _Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = _ABSENT


class _Parts(Struct, gc=False):
    ephemeral_1h_input_tokens: int | None = None
    web_search_requests: int | None = None


_NO_PARTS = _Parts()


class _Usage(Struct, gc=False):
    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens: int | None = None
    cache_creation: _Parts | None = None
    server_tool_use: _Parts | None = None
    speed: str | None = None


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: list[_Block] | str | None = None
    usage: _Usage | None = None


class _Details(Struct, gc=False, rename="camel"):
    staged: Any = None
    structured_patch: Raw = _ABSENT


class _Row(Struct, gc=False, rename="camel"):
    type: str = ""
    timestamp: Any = None
    message: _Message | str | None = None
    session_id: str | None = None
    cwd: str | None = None
    is_sidechain: bool | None = None
    entrypoint: str | None = None
    version: str | None = None
    tool_denial_kind: Any = None
    tool_use_result: _Details | list[Raw] | str | float | bool | None = None


class Reader(LineReader, dict=True):
    decoder = msgspec.json.Decoder(_Row, strict=False)
    record_types = ("assistant", "user")
    result_id = re.compile(rb'"tool_use_id": ?"([\w-]++)"')

    launch_cwd: str = ""
    cwd: str = ""
    wrote: bool = False
    # The id of the latest reply that made a call.
    calling: str = ""
    # The session and model of the main thread's latest reply.
    main: tuple[str, str] = ("", "")

    def __post_init__(self) -> None:
        self._key: tuple[object, ...] = ()
        self._context = self._at = 0

    def marks(self, text: Str, block: bytes) -> Marks | None:
        marks, results = offsets_of(text, b'"assistant"'), offsets_of(text, b'"tool_use_id"')
        if not (results or self.wrote):
            marks += offsets_of(text, b'"structuredPatch"')
        return marks, results

    def feed(self, row: _Row, found: Collector) -> None:
        message = row.message
        if type(message) is not _Message:
            if row.tool_use_result:
                self._check_for_write(row, "", found)
        elif row.type == "assistant":
            self._reply(row, message, found)
        elif row.type == "user" and type(message.content) is list:
            found.each(self._result, message.content, row, found)
        elif not self.launch_cwd:
            self._context_of(row, "", found)

    def _context_of(self, row: _Row, model: str, found: Collector) -> int:
        key = (model, row.cwd, row.session_id, row.is_sidechain, row.entrypoint, row.version)
        if key != self._key:
            self.cwd = normalize(row.cwd or self.cwd)
            self.launch_cwd = self.launch_cwd or self.cwd
            session = row.session_id or os.path.basename(found.log).removesuffix(".jsonl")
            subagent = bool(row.is_sidechain)
            context = SessionContext(
                session, self.cwd, model, subagent, row.entrypoint or "", row.version or ""
            )
            self._key, self._context = key, found.context(context, self.launch_cwd)
            if model and not subagent and self.main != (session, model):
                self.main = (session, model)
                found.main_models.append(rows.MainModel(session, found.time(row.timestamp), model))
        return self._context

    def _reply(self, row: _Row, message: _Message, found: Collector) -> None:
        model = message.model or ""
        context = self._context_of(row, "" if model == "<synthetic>" else model, found)
        self._at = found.time(row.timestamp)
        if message.id and (usage := message.usage):
            found.reply(
                ReplyUsage(
                    context,
                    message.id,
                    self._at,
                    usage.input_tokens or 0,
                    usage.cache_read_input_tokens or 0,
                    usage.cache_creation_input_tokens or 0,
                    (usage.cache_creation or _NO_PARTS).ephemeral_1h_input_tokens or 0,
                    usage.output_tokens or 0,
                    (usage.server_tool_use or _NO_PARTS).web_search_requests or 0,
                    "fast" if usage.speed == "fast" else "",
                )
            )
        if type(message.content) is list:
            found.each(self._call, message.content, context, message.id or "", found)

    def _call(self, block: _Block, context: int, reply: str, found: Collector) -> None:
        if block.type != "tool_use" or not block.id:
            return
        found.active(context, self._at)
        name, fields, digest = block.name, block.input, 0
        if name in WRITING_TOOLS:
            if name != "Monitor" or (isinstance(fields, dict) and "command" in fields):
                digest = self._count(block, context, found)
        elif name.startswith(mcp.PREFIX):
            digest = self._count(block, context, found) or ANY_CALL
            self.pending.bridges[block.id] = (context, self._at, name)
        elif name not in _NEVER_WRITE:
            found.other_call(context, block.id, self._at, name, fields)
            digest = ANY_CALL
        if digest or name in _SUBAGENT_TOOLS:
            found.made(reply, block.id if digest else rows.SUBAGENT_CALL)
        self.pending.expect(block.id, digest, found, alongside=reply == self.calling != "")
        self.calling = reply

    def _count(self, block: _Block, context: int, found: Collector) -> int:
        digest = found.call(context, block.id, self._at, block.name, block.input, self.cwd)
        self.wrote = self.wrote or bool(digest)
        return digest

    def _result(self, block: _Block, row: _Row, found: Collector) -> None:
        call_id, pending = block.tool_use_id, self.pending
        if block.type != "tool_result" or pending.passes_over(call_id):
            return
        self._check_for_write(row, call_id, found)
        content = str(memoryview(block.content), "utf-8", "replace")
        if bridge := pending.bridges.pop(call_id, None):
            found.bridged(call_id, bridge, found.time(row.timestamp), content.replace("\\n", " "))
        if (level := _level(row, block, content, is_mcp=bool(bridge))) == REFUSED:
            context = self._context or self._context_of(row, "", found)
            found.refused(context, call_id, row.timestamp, content)
        pending.settle(call_id, level, found)

    def _check_for_write(self, row: _Row, call_id: str, found: Collector) -> None:
        details = row.tool_use_result
        if type(details) is _Details and details.structured_patch and not self.wrote:
            context = self._context or self._context_of(row, "", found)
            found.sign(context, call_id, row.timestamp, rows.UNEXPLAINED_WRITE)


def _level(row: _Row, block: _Block, content: str, is_mcp: bool) -> int:
    if isinstance(row.tool_use_result, _Details) and row.tool_use_result.staged is True:
        return REFUSED
    if block.is_error:
        text = _first_text(content)
        is_bare = is_mcp or (row.version or "").startswith(("0.", "1."))
        is_refused = row.tool_denial_kind or re.match(_REFUSAL, text)
        return RAN if text.startswith("Exit code") or (is_bare and not is_refused) else REFUSED
    if is_mcp and mcp.reports_failure(_first_text(content)):
        return RAN
    return PATCHED if PATCH_SUCCESS in content else SUCCEEDED


def _first_text(content: str) -> str:
    value = orjson.loads(content) if content else ""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = value[0].get("text")
    return value if isinstance(value, str) else ""


read = Reader.read
