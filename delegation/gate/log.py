"""Warnings, denials and attempts to delegate. Each session's tallies are read from it."""

from delegation.config import paths
from delegation.system import files
from delegation.system.lock import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypedDict

    class Event(TypedDict):
        at: float
        action: str
        session: str
        call: str
        tool: str
        lines: int
        rate: float | None
        cwd: str
        path: str


MAX_BYTES = 1 << 20
# An action of the model's, beside the gate's own.
ATTEMPT = "attempt"


def _path() -> str:
    return paths.data("gate-log.jsonl")


def lock() -> Lock:
    return Lock(paths.data("gate-log.lock"), timeout=1)


def _encode(value: object) -> bytes:
    import json

    return json.dumps(value, separators=(",", ":")).encode()


def events(**wanted: str) -> list[Event]:
    """List all events, or those with this value in one field."""
    lines = files.read(_path()).splitlines()
    marker = _encode(wanted)[1:-1] if lines else b""
    found: list[Any] = []
    for line in lines:
        if marker in line and line.startswith(b'{"at":'):
            try:
                found.append(files.parse_json(line))
            except ValueError:
                continue
    return found


def add(event: Event) -> None:
    files.append_capped(_path(), _encode(event), MAX_BYTES)


def drop(is_unwanted: Callable[[Event], bool]) -> None:
    with lock():
        if past := events():
            kept = (_encode(event) + b"\n" for event in past if not is_unwanted(event))
            files.replace(_path(), b"".join(kept))
