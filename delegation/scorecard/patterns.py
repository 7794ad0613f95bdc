"""Patterns for paths, as .gitignore has them."""

import re
from collections.abc import Iterable

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def _expression(pattern: str) -> str:
    plain = pattern.removeprefix("./").rstrip("/")
    anywhere = "" if "/" in plain or pattern.startswith("./") else "(?:.*/)?"
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", plain.lstrip("/").removesuffix("/**"))
    return anywhere + "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)


def matches(patterns: Iterable[str], path: str) -> bool:
    """A pattern that matches a folder covers all in it. Case is ignored, as some disks do."""
    flags = re.IGNORECASE | re.DOTALL
    return any(re.fullmatch(f"{_expression(pattern)}(?:/.*)?", path, flags) for pattern in patterns)
