"""Patterns for paths, as .gitignore has them."""

import re
import warnings
from collections.abc import Iterable
from functools import cache

from pathspec import GitIgnoreSpec


@cache
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    lines = []
    for pattern in (re.sub(r"^(!?)\./", r"\1/", pattern.lower()) for pattern in patterns):
        # A folder such as `[id]` is usual in web projects, so brackets also match themselves.
        lines += [pattern.replace("[", "\\[").replace("]", "\\]")] if "[" in pattern else []
        lines += [pattern] if _is_valid(pattern) else []
    return GitIgnoreSpec.from_lines(lines)


def _is_valid(pattern: str) -> bool:
    try:
        with warnings.catch_warnings(action="error"):
            GitIgnoreSpec.from_lines([pattern])
    except ValueError, re.error, FutureWarning:
        return False
    return True


def matches(patterns: Iterable[str], path: str) -> bool:
    """Say whether the patterns cover a path. Case is ignored, as it is on some disks."""
    return _spec(tuple(patterns)).match_file(path.lower())


def names_any(paths: Iterable[str], path: str) -> bool:
    """Say whether a path is among those that the user has named from the root, or lies in one."""
    return matches([f"/{given.removeprefix('./')}" for given in paths], path)
