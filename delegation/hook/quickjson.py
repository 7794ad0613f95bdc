"""Parse JSON with the standard library's own scanner, without importing `json`.

`json` imports `re`, and the two take as long as starting Python does.
"""

from __future__ import annotations

from _json import make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_int = int
    parse_float = parse_constant = float


_scan = make_scanner(_Defaults)  # type: ignore[arg-type]


def loads(data: bytes) -> Any:
    """Raise ValueError unless the bytes begin with a JSON value."""
    try:
        return _scan(data.decode(errors="replace").lstrip("\ufeff \t\r\n"), 0)[0]
    except (StopIteration, SystemError, ValueError):
        # The scanner looks for its error type in `json`, and fails otherwise if that is unloaded.
        raise ValueError("not valid JSON") from None


def dumps(value: object) -> bytes:
    """ASCII only, so that no console's encoding can damage it."""
    import json

    return json.dumps(value, separators=(",", ":")).encode()
