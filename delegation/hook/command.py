"""The shell command that a client's settings run, and how to find it there again."""

import os
import sys

MODULE = " -EP -m delegation.hook "


def for_event(event: str, option: str = "") -> str:
    """Return the hook's command, which exits 0 in silence if this Python or package is removed."""
    python = sys.executable.replace("\\", "/") if os.name == "nt" else sys.executable
    quoted = "'" + python.replace("'", "'\\''") + "'"
    return f"{quoted}{MODULE}{f'{event} {option}'.strip()} 2>/dev/null || true"


def for_cmd(event: str, option: str) -> str:
    """Return the hook's command for Windows' own shell."""
    return f'"{sys.executable}"{MODULE}{event} {option} 2>NUL || exit 0'


def event_of(entry: object) -> str:
    """Return the event that an entry in the settings runs our hook for, or nothing."""
    command = entry.get("command") if isinstance(entry, dict) else None
    return str(command).partition(MODULE)[2].partition(" ")[0].rstrip(";)")


def python_in(command: str) -> str:
    import shlex

    before = command.partition(MODULE)[0]
    # Inside the user's own `"$(...)"`, the quotes before ours are still open.
    return shlex.split(before.rpartition("$(")[2])[-1]


def installed(settings: object) -> dict[str, str]:
    """Return our command for each of our events. Raises TypeError if hooks are laid out oddly."""
    hooks = _object(_object(settings).get("hooks", {}))
    groups = [group for groups in hooks.values() for group in _list(groups)]
    entries = [entry for group in groups for entry in _list(_object(group).get("hooks", []))]
    return {event_of(entry): str(_object(entry)["command"]) for entry in entries if event_of(entry)}


def _object(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise TypeError("not an object")
    return value


def _list(value: object) -> list[object]:
    if not isinstance(value, list):
        raise TypeError("not a list")
    return value
