"""GitHub Copilot CLI's event logs. Recorded from 1.0.102."""

import os
import re
from typing import Any

import msgspec
from msgspec import Raw, Struct

from delegation.agents import foreign_tools
from delegation.agents.adapter import INTERACTIVE
from delegation.agents.collector import Collector
from delegation.agents.jsonl import LineReader
from delegation.agents.rows import ReplyUsage, SessionContext
from delegation.counting.paths import normalize
from delegation.system import files

_MARKED_BYTES = 400
_CLIENT = re.compile(rb"^client_name: *['\"]?([^\s'\"]+)", re.MULTILINE)
_TOOLS = {
    "create": "Write",
    "edit": "Edit",
    "str_replace": "Edit",
    "insert": "Write",
    "apply_patch": "apply_patch",
    "bash": "Bash",
    "powershell": "PowerShell",
    "view": "",
    **{
        f"{action}_{shell}": ""
        for action in ("read", "write", "stop", "list")
        for shell in ("bash", "powershell")
    },
}


class _Data(Struct, gc=False, rename="camel"):
    session_id: str | None = None
    copilot_version: str | None = None
    context: dict[str, Any] | None = None
    cwd: str | None = None
    selected_model: str | None = None
    new_model: str | None = None
    model: str | None = None
    tool_call_id: str | None = None
    parent_tool_call_id: str | None = None
    tool_name: str | None = None
    arguments: Any = None
    success: bool | None = None
    error: Any = None
    result: Any = None
    content: Raw = Raw()
    message_id: str | None = None
    api_call_id: str | None = None
    input_tokens: int | None = None
    # Both are part of the input.
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    usage: _Data | None = None


class _Row(Struct, gc=False):
    type: str = ""
    timestamp: Any = None
    data: _Data | None = None


class Reader(LineReader):
    decoder = msgspec.json.Decoder(_Row, strict=False)
    record_types = ("session.start", "tool.execution_start", "tool.execution_complete")

    author: SessionContext = SessionContext("", "")
    launch_cwd: str = ""

    def feed(self, row: _Row, found: Collector) -> None:
        data = row.data
        if data is None:
            return
        if row.type == "tool.execution_start" and data.tool_call_id:
            name, fields = data.tool_name or "", foreign_tools.parse_arguments(data.arguments)
            if name == "str_replace_editor":
                name = str(fields.get("command"))
            if name == "insert":
                fields["content"] = fields.get("insert_text", fields.get("new_string"))
            where = (self._context(data, found), data.tool_call_id, row.timestamp)
            digest = foreign_tools.record_call(found, where, name, fields, self.author.cwd, _TOOLS)
            self.pending.expect(data.tool_call_id, digest, found)
        elif row.type == "tool.execution_complete" and data.tool_call_id:
            succeeded = not data.error if data.success is None else data.success
            level = foreign_tools.outcome_level(succeeded, data.result)
            self.pending.settle(data.tool_call_id, level, found)
        elif row.type == "system.message":
            self._note_driver(bytes(memoryview(data.content)[:_MARKED_BYTES]), found.path)
        elif row.type in ("assistant.message", "session.usage_record"):
            self._reply(data.usage or data, found.time(row.timestamp), found)
        elif row.type.startswith("session."):
            self._update(data)

    def _reply(self, reply: _Data, at: int, found: Collector) -> None:
        reply_id = reply.api_call_id or reply.message_id
        if reply_id and (reply.input_tokens or reply.output_tokens):
            read, written = reply.cache_read_tokens or 0, reply.cache_write_tokens or 0
            usage = (max(0, (reply.input_tokens or 0) - read - written), read, written, 0)
            context = self._context(reply, found)
            found.reply(ReplyUsage(context, reply_id, at, *usage, reply.output_tokens or 0))

    def _note_driver(self, prompt: bytes, log: str) -> None:
        """Note whether a person drives the session, which can change when it is resumed."""
        if b"non-interactive mode" in prompt:
            self.author = self.author._replace(launch="")
        elif b"an interactive tool" in prompt:
            # A program that speaks ACP gets the same prompt as a person does.
            workspace = files.read(os.path.join(os.path.dirname(log), "workspace.yaml"))
            client = _CLIENT.search(workspace)
            by_person = not client or client[1] == b"github/cli"
            self.author = self.author._replace(launch=INTERACTIVE if by_person else "")

    def _update(self, data: _Data) -> None:
        author = self.author
        self.author = author._replace(
            session=author.session or data.session_id or "",
            cwd=normalize(str((data.context or {}).get("cwd") or data.cwd or author.cwd)),
            model=data.new_model or data.selected_model or author.model,
            client_version=data.copilot_version or author.client_version,
        )
        self.launch_cwd = self.launch_cwd or self.author.cwd

    def _context(self, data: _Data, found: Collector) -> int:
        named = os.path.basename(found.log.removesuffix(".jsonl").removesuffix(os.sep + "events"))
        author = self.author._replace(
            session=self.author.session or named,
            model=data.model or self.author.model,
            subagent=bool(data.parent_tool_call_id),
        )
        return found.context(author, self.launch_cwd)


read = Reader.read
