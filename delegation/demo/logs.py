"""Write logs in the clients' own formats, for the demo, the tests and the benchmarks."""

import random
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

import orjson

Json = Mapping[str, object]


class _Log:
    def __init__(self, path: Path, session: str, cwd: str, at: datetime) -> None:
        self.path, self.session, self.cwd, self.at = path, session, cwd, at
        self._random = random.Random(str(path.name))
        # The tokens of the conversation so far, which each reply reads from the cache.
        self.context = 0
        path.parent.mkdir(parents=True, exist_ok=True)

    def _id(self, prefix: str) -> str:
        return f"{prefix}_{self._random.getrandbits(96):024x}"

    def _timestamp(self) -> str:
        self.at += timedelta(milliseconds=1)
        return self.at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def append(self, record: Json) -> None:
        with self.path.open("ab") as log:
            log.write(orjson.dumps(record) + b"\n")


class ClaudeLog(_Log):
    def __init__(
        self,
        home: Path,
        cwd: str,
        at: datetime,
        model: str = "claude-opus-5-6",
        session: str = "",
        subagent: str = "",
        entrypoint: str = "cli",
    ) -> None:
        session = session or str(uuid.uuid4())
        name = f"{session}/subagents/agent-{subagent}" if subagent else session
        slug = "".join(character if character.isalnum() else "-" for character in cwd)
        super().__init__(home / "projects" / slug / f"{name}.jsonl", session, cwd, at)
        self.model, self._subagent, self._entrypoint = model, subagent, entrypoint

    def row(self, kind: str, message: Json, **more: object) -> None:
        self.append(
            {
                "isSidechain": bool(self._subagent),
                "type": kind,
                "message": {"role": kind, **message},
                "timestamp": self._timestamp(),
                "entrypoint": self._entrypoint,
                "cwd": self.cwd,
                "sessionId": self.session,
                "version": "2.1.358",
                **more,
            }
        )

    def reply(self, block: Json, tokens: int = 50) -> None:
        usage = {"output_tokens": tokens}
        if self.context:
            usage |= {"input_tokens": 4, "cache_read_input_tokens": self.context}
            usage |= {"cache_creation_input_tokens": tokens}
            self.context += tokens
        message = {"id": self._id("msg"), "model": self.model, "content": [block], "usage": usage}
        self.row("assistant", message)

    def say(self, text: str, tokens: int = 50) -> None:
        self.reply({"type": "text", "text": text}, tokens)

    def request(self, tool: str, fields: Json, call_id: str = "") -> str:
        call_id = call_id or self._id("toolu")
        block = {"type": "tool_use", "id": call_id, "name": tool, "input": fields}
        self.reply(block, tokens=len(str(fields)) // 4)
        return call_id

    def result(self, call_id: str, error: str = "", **more: object) -> None:
        outcome = {"content": error, "is_error": True} if error else {"content": "Done."}
        block = {"tool_use_id": call_id, "type": "tool_result", **outcome}
        self.row("user", {"content": [block]}, **more)

    def call(self, tool: str, fields: Json, error: str = "", call_id: str = "") -> str:
        call_id = self.request(tool, fields, call_id)
        self.result(call_id, error)
        return call_id


class CodexLog(_Log):
    def __init__(
        self,
        home: Path,
        cwd: str,
        at: datetime,
        source: object = "exec",
        originator: str = "codex_exec",
        session: str = "",
        model: str = "gpt-5.5",
        **header: object,
    ) -> None:
        session = session or str(uuid.uuid4())
        name = f"{at:%Y/%m/%d}/rollout-{at:%Y-%m-%dT%H-%M-%S}-{session}.jsonl"
        super().__init__(home / "sessions" / name, session, cwd, at)
        self._tokens = 0
        launch = {"originator": originator, "cli_version": "0.177.4", "source": source}
        self.row("session_meta", {"id": session, "cwd": cwd, **launch, **header})
        self.row("turn_context", {"cwd": cwd, "model": model})

    def row(self, kind: str, payload: Json) -> None:
        self.append({"timestamp": self._timestamp(), "type": kind, "payload": payload})

    def _call(self, kind: str, fields: Json, output: str, call_id: str) -> str:
        call_id, tokens = call_id or self._id("call"), len(str(fields)) // 4
        self.row("response_item", {"type": kind, **fields, "call_id": call_id})
        self.row("response_item", {"type": f"{kind}_output", "call_id": call_id, "output": output})
        self._tokens += tokens
        usage = {
            "total_token_usage": {"input_tokens": 9 * self._tokens, "output_tokens": self._tokens},
            "last_token_usage": {
                "input_tokens": 9 * tokens + self.context,
                "cached_input_tokens": self.context,
                "output_tokens": tokens,
            },
        }
        self.row("event_msg", {"type": "token_count", "info": usage})
        return call_id

    def quota(self, used: float, minutes: int, resets: datetime) -> None:
        limit = {
            "used_percent": used,
            "window_minutes": minutes,
            "resets_at": int(resets.timestamp()),
        }
        self.row("event_msg", {"type": "token_count", "rate_limits": {"primary": limit}})

    def patch(self, body: str, error: str = "", call_id: str = "") -> str:
        fields = {"name": "apply_patch", "input": f"*** Begin Patch\n{body}*** End Patch"}
        output = error or "Exit code: 0\nOutput:\nSuccess. Updated the following files:\n"
        return self._call("custom_tool_call", fields, output, call_id)

    def shell(self, command: str, error: str = "", call_id: str = "") -> str:
        fields = {"name": "exec_command", "arguments": orjson.dumps({"cmd": command}).decode()}
        return self._call("function_call", fields, error or "Process exited with code 0\n", call_id)
