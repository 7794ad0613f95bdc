"""JSON through the standard library's own C code, without importing `json`.

`json` imports `re`, and the two take as long as starting Python does.
"""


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


def dumps(value: object) -> bytes:
    """Encode one line of JSON in ASCII, so that no console's encoding can damage it."""
    try:
        from _json import encode_basestring_ascii as quote
        from _json import make_encoder

        text = "".join(make_encoder(None, str, quote, None, ":", ",", False, False, True)(value, 0))
    except Exception:
        import json

        text = json.dumps(value)
    return text.encode() + b"\n"
