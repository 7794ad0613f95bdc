"""Codex's rollouts. Checked against 0.25, 0.60, 0.110, 0.142 and 0.177.

A resumed or migrated file mixes eras, so each record is judged by its own shape.
"""

import os
import re
import shlex
from typing import Any

import msgspec
import orjson
from msgspec import Raw, Struct
from stringzilla import Str

from delegation.agents import lenient_json
from delegation.agents.codex import limits
from delegation.agents.collector import (
    ANY_CALL,
    PATCH_SUCCESS,
    BadRecordError,
    Collector,
    canonical_remote,
)
from delegation.agents.jsonl import LineReader, Marks, offsets_of
from delegation.agents.rows import (
    PATCH_IN_CODE,
    PATCHED,
    RAN,
    REFUSED,
    SUCCEEDED,
    UNEXPLAINED_WRITE,
    ReplyUsage,
    SessionContext,
)
from delegation.counting import mcp
from delegation.counting.paths import is_windows, normalize, resolve
from delegation.counting.shell.programs import NESTED_SHELLS, PATCH_TOOLS

_ABSENT = Raw()
_MAX_UNPAID = 50
_KEYS = (
    b'_call"',
    b'"patch_apply_end"',
    b'"item_completed"',
    b'"turn_context"',
    b'"token_count"',
    b'"codex_error_info"',
)
_SHELL_TOOLS = frozenset(("exec_command", "shell_command", "shell", "container.exec"))
_UNCOUNTED_TOOLS = frozenset(("write_stdin", "update_plan", "js_repl", "spawn_agent", "wait_agent"))
_CALLS = frozenset(("function_call", "custom_tool_call", "local_shell_call"))
_OUTPUTS = frozenset(("function_call_output", "custom_tool_call_output", "local_shell_call_output"))
_CALL_EVENTS = frozenset(("patch_apply_end", "FileChange", "CommandExecution", "McpToolCall"))
_MCP_ERROR = re.compile(
    r'^(?:err:|tool call (?:error|failed))|"is_?[eE]rror": ?true|"text": ?"Error'
)
_REFUSAL = re.compile(
    r"unsupported call|exec command rejected|exec_command failed|failed to|aborted|patch rejected"
    r"|apply_patch verification failed|Script failed|[\w ]{0,40} blocked by [\w ]{0,40}hook"
)
_CWD = re.compile(rb"<cwd>(.{1,4096}?)</cwd>")
_POWERSHELL = re.compile(r"(?:pwsh|powershell)(?:\.exe)?$", re.IGNORECASE)


class _Tokens(Struct, gc=False):
    input_tokens: int = 0
    # Both are part of the input.
    cached_input_tokens: int | None = None
    cache_write_input_tokens: int | None = None
    output_tokens: int = 0


class _TokenInfo(Struct, gc=False):
    total_token_usage: _Tokens | None = None
    last_token_usage: _Tokens | None = None


class _Payload(Struct, gc=False):
    """The fields of every payload that matters. Some names mean other things in other payloads."""

    type: str = ""
    id: Any = None
    call_id: Any = None
    name: Any = None
    namespace: Any = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Raw = _ABSENT
    content: Raw = _ABSENT
    item: _Payload | None = None
    status: Any = None
    success: Any = None
    changes: Raw = _ABSENT
    command: Any = None
    server: Any = None
    tool: Any = None
    result: Any = None
    aggregated_output: Raw = _ABSENT
    info: _TokenInfo | str | None = None
    rate_limits: limits.RateLimits | None = None
    codex_error_info: Any = None
    error: Any = None
    cwd: str | None = None
    model: Any = None
    source: Any = None
    originator: str | None = None
    cli_version: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    git: dict[str, Any] | None = None


class _Row(_Payload, gc=False):
    """One record of a log. Up to Codex 0.29 a record was its own payload."""

    timestamp: Any = None
    payload: _Payload | None = None


class Reader(LineReader, dict=True):
    decoder = msgspec.json.Decoder(_Row, strict=False)
    record_types = ("session_meta", "turn_context", "response_item", "event_msg", *_CALLS)
    result_id = re.compile(rb'_call_output",(?:"id":"[\w-]*+",)?"call_id":"([\w-]++)"')

    author: SessionContext | None = None
    remote: str | None = None
    launch_cwd: str = ""
    called_at: int = 0
    used: tuple[float, ...] = ()
    # A reply's usage follows its calls. These are the latest reply's id, and the calls since.
    reply: str = ""
    unpaid: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._context = 0
        self._cwd = ""
        self._limits: limits.RateLimits | None = None
        self._usual_shell = "Bash"

    def marks(self, text: Str, block: bytes) -> Marks | None:
        if not self.launch_cwd:
            return None
        marks = [at for key in _KEYS for at in offsets_of(text, key)]
        return marks, offsets_of(text, b'_call_output"')

    def feed(self, row: _Row, found: Collector) -> None:
        payload = row.payload or row
        kind = payload.type
        if kind in _CALLS:
            self._call(payload, row.timestamp, found)
        elif kind in _OUTPUTS:
            self._output(payload, found)
        elif kind == "token_count":
            self._tokens(payload, row.timestamp, found)
        elif row.type == "event_msg":
            self._event(payload.item or payload, row.timestamp, found)
        elif row.type == "turn_context":
            self._update(found, cwd=payload.cwd, model=payload.model)
        elif self.author is None:
            # A fork repeats its parent's header, so only the first one counts.
            if row.type == "session_meta" or (not row.type and row.id):
                self._header(payload, found)
        elif not self.author.cwd and kind == "message" and (cwd := _CWD.search(payload.content)):
            self._update(found, cwd=orjson.loads(b'"%s"' % cwd[1]))

    def _header(self, header: _Payload, found: Collector) -> None:
        source, parent = header.source or "", header.parent_thread_id
        if isinstance(source, dict):
            parent = parent or str(
                _dig(source, "subagent", "thread_spawn", "parent_thread_id") or ""
            )
            source = next(iter(source), "")
        self.author = SessionContext(
            session=str(header.id or _session_in_name(found.log)),
            cwd="",
            subagent=source == "subagent",
            launch=str(source),
            client_version=header.cli_version or "",
            originator=header.originator or "",
            parent=str(parent or ""),
            forked_from=header.forked_from_id or "",
        )
        if header.git is not None:
            self.remote = canonical_remote(str(header.git.get("repository_url") or ""))
        self._update(found, cwd=header.cwd)

    def _update(self, found: Collector, cwd: str | None = None, model: object = None) -> int:
        author = self.author or SessionContext(_session_in_name(found.log), "")
        cwd = normalize(cwd or author.cwd)
        self.author = author._replace(cwd=cwd, model=str(model or author.model))
        self.launch_cwd = self.launch_cwd or cwd
        self._cwd, self._usual_shell = cwd, "PowerShell" if is_windows(cwd) else "Bash"
        remote = self.remote if cwd and cwd == self.launch_cwd else None
        self._context = found.context(self.author, self.launch_cwd, remote)
        return self._context

    def _call(self, call: _Payload, timestamp: object, found: Collector) -> None:
        call_id, name = call.call_id or call.id, call.name or "shell"
        if not isinstance(call_id, str) or not isinstance(name, str):
            raise BadRecordError("a call with no id or name")
        context = self._context or self._update(found)
        self.called_at = found.time(timestamp)
        found.active(context, self.called_at)
        if name in _UNCOUNTED_TOOLS:
            self.pending.expect(call_id, 0, found)
            return
        where = (context, call_id, self.called_at)
        fields = call.action if isinstance(call.action, dict) else _arguments(call)
        if "mcp" in str(call.namespace) or "__" in name:
            tool = _mcp_name(call.namespace, name)
            self.pending.bridges[call_id] = (context, self.called_at, tool)
            digest = found.call(*where, tool, fields, self._cwd)
        elif name in _SHELL_TOOLS:
            command = fields.get("cmd") or fields.get("command")
            folder = fields.get("workdir") or fields.get("working_directory")
            digest = found.call(*where, *self._shell(command, folder, fields.get("shell")))
        elif name in PATCH_TOOLS:
            digest = found.call(*where, "apply_patch", fields, self._cwd)
        elif name == "exec":
            # A code-mode cell is counted by its events. It only shows that there should be some.
            if digest := ANY_CALL if "tools.apply_patch(" in str(call.input) else 0:
                found.sign(*where, PATCH_IN_CODE, name, RAN)
        else:
            digest = found.other_call(*where, name, fields)
        if digest:
            self.unpaid = (*self.unpaid[-_MAX_UNPAID:], call_id)
        # If the typed text cannot be read, the call is left for its event to count.
        if call_id not in found.unreadable:
            self.pending.expect(call_id, digest, found)

    def _shell(
        self, command: object, folder: object, shell: object
    ) -> tuple[str, dict[str, object], str]:
        """Put a command, as a script or as an argument list, into one of the counter's shapes."""
        cwd, tool = self._cwd, self._usual_shell
        if folder != cwd and isinstance(folder, str):
            cwd = resolve(folder, cwd)
        if type(command) is list and command:
            argv = [str(argument) for argument in command]
            shell = argv[0]
            if argv[0] in PATCH_TOOLS:
                return "apply_patch", {"input": argv[-1]}, cwd
            is_script = argv[0].rpartition("/")[2] in NESTED_SHELLS and argv[1:-1] in (
                ["-c"],
                ["-lc"],
            )
            command = argv[-1] if is_script or _POWERSHELL.search(argv[0]) else shlex.join(argv)
        if shell:
            tool = "PowerShell" if _POWERSHELL.search(str(shell)) else "Bash"
        return tool, {"command": command}, cwd

    def _output(self, output: _Payload, found: Collector) -> None:
        call_id, pending = output.call_id, self.pending
        if not isinstance(call_id, str) or pending.passes_over(call_id):
            return
        text = _text(orjson.loads(memoryview(output.output)) if output.output else "")
        level = REFUSED if _REFUSAL.match(text) else PATCHED if PATCH_SUCCESS in text else RAN
        # Before there were events for MCP calls, the output was all that told.
        if pending.bridges.pop(call_id, None) and level == RAN:
            level = RAN if mcp.reports_failure(text) or _MCP_ERROR.search(text) else SUCCEEDED
        if level == REFUSED:
            found.refused(self._context or self._update(found), call_id, self.called_at, text)
        pending.settle(call_id, level, found)

    def _event(self, event: _Payload, timestamp: object, found: Collector) -> None:
        if event.type not in _CALL_EVENTS:
            self._other_event(event, timestamp, found)
            return
        call_id = event.call_id or event.id
        if not isinstance(call_id, str):
            raise BadRecordError("an event with no id")
        context = self._context or self._update(found)
        if event.type == "McpToolCall":
            began = self.pending.bridges.pop(
                call_id, (context, self.called_at, _mcp_name(event.server, str(event.tool)))
            )
            found.bridged(call_id, began, found.time(timestamp), str(event.result))
        digest = self.pending.digest_of(call_id)
        # What the person at the terminal ran with `!` is not the agent's.
        if digest is None and event.source != "user_shell":
            found.active(context, found.time(timestamp))
            # A command's event comes at its end, and its cell's call at its start.
            at = self.called_at if event.type == "CommandExecution" else 0
            if found.call(context, call_id, timestamp, *self._call_in(event), True, at):
                found.outcome(call_id, 0, _level_in(event))
        elif digest:
            found.outcome(call_id, digest, _level_in(event))

    def _call_in(self, event: _Payload) -> tuple[str, object, str]:
        if event.type == "CommandExecution":
            return self._shell(event.command, event.cwd, None)
        if event.type == "McpToolCall":
            return _mcp_name(event.server, str(event.tool)), event.arguments, self._cwd
        changes = orjson.loads(memoryview(event.changes)) if event.changes else None
        return "FileChange", {"changes": changes}, self._cwd

    def _other_event(self, event: _Payload, timestamp: object, found: Collector) -> None:
        if event.changes and not event.type.endswith(("_begin", "_request", "_updated")):
            call_id = str(event.call_id or event.id)
            found.sign(self._update(found), call_id, timestamp, UNEXPLAINED_WRITE, event.type)
        elif event.codex_error_info or event.error:
            cause = event.codex_error_info or _dig(event.error, "codex_error_info")
            if cause == "usage_limit_exceeded":
                found.quotas.append(limits.refusal_row(self._update(found), found.time(timestamp)))

    def _tokens(self, event: _Payload, timestamp: object, found: Collector) -> None:
        context = self._context or self._update(found)
        info, at = event.info, found.time(timestamp)
        if type(info) is _TokenInfo and info.total_token_usage and info.last_token_usage:
            # Counts are repeated and copied with no id. This pair is unique within a lineage.
            total, last = info.total_token_usage, info.last_token_usage
            pair = f"{total.input_tokens}+{total.output_tokens}:{last.input_tokens}"
            read, written = last.cached_input_tokens or 0, last.cache_write_input_tokens or 0
            usage = (max(0, last.input_tokens - read - written), read, written, 0)
            found.reply(ReplyUsage(context, pair, at, *usage, last.output_tokens))
            if self.unpaid and pair != self.reply:
                found.made(pair, " ".join(self.unpaid))
                self.unpaid = ()
            self.reply = pair
        if not event.rate_limits or event.rate_limits == self._limits:
            return
        self._limits = event.rate_limits
        readings = limits.quota_rows(event.rate_limits, context, at)
        if readings and (used := tuple(quota.used_percent for quota in readings)) != self.used:
            self.used = used
            found.quotas += readings


def _level_in(event: _Payload) -> int:
    if event.type == "CommandExecution":
        patched = PATCH_SUCCESS.encode() in bytes(event.aggregated_output)
        return REFUSED if event.status == "declined" else PATCHED if patched else RAN
    applied = event.status == "completed" if event.success is None else event.success
    if event.type != "McpToolCall":
        return PATCHED if applied is True else REFUSED
    if applied and not mcp.reports_failure(_text(_dig(event.result, "content"))):
        return SUCCEEDED
    return RAN if event.result else REFUSED


def _mcp_name(server: object, tool: str) -> str:
    return mcp.PREFIX + f"{server or ''}__{tool}".lstrip("_").removeprefix(mcp.PREFIX)


def _text(output: object) -> str:
    if isinstance(output, list):
        return "".join(str(_dig(item, "text") or "") for item in output)
    return str(output)


def _arguments(call: _Payload) -> dict[str, object]:
    # The model wrote these. If they are no JSON, Codex refuses the call, and the line is sound.
    given = call.arguments
    fields = lenient_json.loads(given) if isinstance(given, str) else given
    return fields if isinstance(fields, dict) else {"input": call.input}


def _dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _session_in_name(log: str) -> str:
    return os.path.basename(log).partition(".")[0][-36:]


read = Reader.read
