"""Parse the hook's input with the standard library's own scanner, without importing `json`.

`json` imports `re`, and the two take as long as starting Python does.
"""

from __future__ import annotations


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_int = int
    parse_float = parse_constant = float


def loads(data: bytes) -> object:
    """Raise ValueError unless the bytes begin with a JSON value."""
    text = data.decode(errors="replace").lstrip("\ufeff \t\r\n")
    try:
        from _json import make_scanner

        value, _ = make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
    except Exception:
        # The input is bad, or that private module has changed. `json` knows which.
        import json

        value = json.loads(text)
    return value
