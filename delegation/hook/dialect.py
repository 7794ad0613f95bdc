"""What one client sends to a hook, and what it understands in reply. This is their common part."""

import os

from delegation.cache.snapshot import Supervisor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from delegation.gate.caller import Caller
    from delegation.hook import records

# An alias is not evaluated, so the hook can name these types without importing `typing`.
type Payload = Mapping[str, object]
type ToolCall = records.ToolCall
type HookReply = records.HookReply

EVENTS = {"SessionStart": "session-start", "UserPromptSubmit": "prompt", "PreToolUse": "pre-tool"}
SCORE_EVENTS = {
    "SessionStart": "score-mark",
    "UserPromptSubmit": "score-mark",
    "Stop": "score-stop",
}


def text_field(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def folder(payload: Payload) -> str:
    return text_field(payload, "cwd") or os.getcwd()


class Dialect:
    agent: str
    title: str
    # What our command ends in, so that the hook knows who runs it.
    option = ""
    # The tools whose calls the hook must see.
    matcher: str

    def hooks_file(self, project: str = "") -> str:
        raise NotImplementedError

    def is_for_us(self, event: str, payload: Payload, from_plugin: bool) -> bool:
        return True

    def caller(self, payload: Payload) -> Caller:
        """Find out who is calling. That reads files, so ask only with something to say."""
        raise NotImplementedError

    def caller_like(self, session: Supervisor | None, cwd: str) -> Caller:
        """Return the caller in the main thread of a session like that one, or of a usual one."""
        raise NotImplementedError

    def tool_call(self, payload: Payload) -> ToolCall:
        fields = payload.get("tool_input")
        return {
            "tool": text_field(payload, "tool_name"),
            "fields": fields,
            "cwd": folder(payload),
            "id": text_field(payload, "tool_use_id"),
            "session": text_field(payload, "session_id"),
            "in_background": isinstance(fields, dict) and fields.get("run_in_background") is True,
        }

    def reply(self, event: str, answer: HookReply) -> dict[str, object]:
        specific = {
            "hookEventName": next(name for name, ours in EVENTS.items() if ours == event),
            "permissionDecision": answer.get("decision"),
            "permissionDecisionReason": answer.get("reason"),
            "additionalContext": answer.get("for_model"),
        }
        output = {"hookSpecificOutput": {key: value for key, value in specific.items() if value}}
        return (
            {**output, "systemMessage": answer["for_user"]} if "for_user" in answer else {**output}
        )
