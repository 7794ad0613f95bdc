"""Claude Code's dialect: what it sends to a hook, and what it understands in reply."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from delegation.agents.adapter import Author
    from delegation.hook.records import Answer, ToolCall

    Payload = dict[str, Any]

EVENTS = {"SessionStart": "session-start", "PreToolUse": "pre-tool"}


def typical_caller() -> Author:
    """Any model of the top tier."""
    from delegation.agents.adapter import Author

    return Author("claude", "claude-opus")


def _text(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def folder(payload: Payload) -> str:
    return _text(payload, "cwd") or os.getcwd()


def tool_call(payload: Payload) -> ToolCall:
    fields = payload.get("tool_input")
    return {
        "tool": _text(payload, "tool_name"),
        "fields": fields,
        "cwd": folder(payload),
        "id": _text(payload, "tool_use_id"),
        "session": _text(payload, "session_id"),
        "in_background": isinstance(fields, dict) and fields.get("run_in_background") is True,
        "agent": "claude",
        "model": _text(payload, "model"),
        "subagent": bool(payload.get("agent_id")),
        "launch": os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""),
    }


def reply(event: str, answer: Answer) -> dict[str, object]:
    specific = {
        "hookEventName": next(name for name, ours in EVENTS.items() if ours == event),
        "permissionDecision": answer.get("decision"),
        "permissionDecisionReason": answer.get("reason"),
        "additionalContext": answer.get("for_model"),
    }
    output = {"hookSpecificOutput": {key: value for key, value in specific.items() if value}}
    return {**output, "systemMessage": answer["for_user"]} if "for_user" in answer else {**output}


def is_also_in_settings(event: str, payload: Payload) -> bool:
    """Whether the plugin's hook must give way to one that `install` wrote."""
    from delegation.agents.claude import AGENT
    from delegation.hook import command, quickjson
    from delegation.system import files

    project = os.environ.get("CLAUDE_PROJECT_DIR") or folder(payload)
    for path in (AGENT.settings_file(), AGENT.settings_file(project)):
        try:
            installed = command.installed(quickjson.loads(files.read(path) or b"{}"))
        except (ValueError, TypeError):
            continue
        # An entry whose Python is gone does nothing.
        if event in installed and os.path.exists(command.python_in(installed[event])):
            return True
    return False
