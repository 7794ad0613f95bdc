"""A delegate's final message: what it printed on standard output, or the one in its JSON events."""

import json
from contextlib import suppress

from delegation.jobs.records import Job
from delegation.system import files

_MAX_CHARACTERS = 24_000
# Where Codex, Claude Code, Gemini CLI and OpenCode put it.
_PLACES = (("item", "text"), ("result",), ("response",), ("part", "text"))


def final_message(job: Job) -> str:
    printed = files.read(job.file("message")).decode(errors="replace")
    message = _in_events([*printed.splitlines()[-200:], printed]) or printed
    if len(message) <= _MAX_CHARACTERS:
        return message
    start, end = message[: _MAX_CHARACTERS // 2], message[-_MAX_CHARACTERS // 2 :]
    cut = f"{len(message) - _MAX_CHARACTERS:,} characters left out"
    return f"{start}\n[{cut}; see `delegation jobs log {job.id}`]\n{end}"


def _in_events(texts: list[str]) -> str:
    for text in reversed(texts):
        for keys in _PLACES if text.startswith("{") else ():
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                value = json.loads(text)
                is_event = "type" in value or "session_id" in value
                for key in keys:
                    value = value[key]
                if is_event and isinstance(value, str):
                    return value
    return ""
