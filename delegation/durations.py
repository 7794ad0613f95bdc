"""Read a duration, the same in an option and in a scorecard."""

import re

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def to_seconds(text: str) -> float:
    """Read a duration such as `90s`, `20m` or `1h30m`. Raises ValueError unless it is above 0."""
    parts = re.findall(r"(\d{1,9}(?:\.\d+)?)([smhd])", text.lower())
    total = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if not total or "".join(map("".join, parts)) != text.lower():
        raise ValueError(f"{text!r} is not a duration; write it like 90s, 20m, 1h30m or 1d")
    return total
