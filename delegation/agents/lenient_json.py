"""JSON that strict parsers refuse and clients write: NaN, raw controls, lone surrogates."""

import json
import math

import msgspec


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


_DECODER = json.JSONDecoder(strict=False, parse_constant=_finite, parse_float=_finite)
_ANY_VALUE = msgspec.json.Decoder()


def repair(text: str, start: int = 0) -> tuple[bytes, int]:
    """Return the value at `start` as strict JSON, and where it ends. Raises ValueError."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        return json.dumps(value, ensure_ascii=False).encode(errors="replace"), end
    except RecursionError:
        raise ValueError("nested too deep") from None


def decode[Record](decoder: msgspec.json.Decoder[Record], text: str) -> Record:
    """Decode a record, repairing the text if need be. Raises msgspec.DecodeError."""
    try:
        return decoder.decode(text)
    except msgspec.DecodeError, ValueError, RecursionError:
        try:
            return decoder.decode(repair(text.strip())[0])
        except (ValueError, RecursionError) as error:
            raise msgspec.DecodeError("not JSON") from error


def loads(text: str) -> object:
    """Parse JSON that a record holds as text, or return None if it is not JSON."""
    try:
        return decode(_ANY_VALUE, text)
    except msgspec.DecodeError:
        return None
