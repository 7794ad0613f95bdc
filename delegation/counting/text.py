"""The ruler: lines of a text, of a program and of an old/new pair."""

from __future__ import annotations

from delegation.counting.writes import MAX_DIFF_LINES, LimitError


def count_lines(text: str) -> int:
    """Blank lines count, a final newline adds none, and empty text is 0."""
    return text.count("\n") + (not text.endswith("\n")) if text else 0


def count_program_lines(program: str) -> int:
    return count_lines(program.strip(" \t\r\n"))


def count_changes(old: str, new: str) -> tuple[int, int]:
    """Return the added and removed lines of a minimal diff, line endings aside."""
    before, after = _split(old), _split(new)
    kept = _common_lines(before, after)
    return len(after) - kept, len(before) - kept


def _split(text: str) -> list[str]:
    if not text:
        return []
    return text.replace("\r\n", "\n").removesuffix("\n").removesuffix("\r").split("\n")


def _common_lines(before: list[str], after: list[str]) -> int:
    # A line on one side only is in no common subsequence. Most edits are settled by dropping
    # those, which spares the hook the import below.
    shared = set(before).intersection(after)
    before = [line for line in before if line in shared]
    after = [line for line in after if line in shared]
    if before == after:
        return len(before)
    if max(len(before), len(after)) > MAX_DIFF_LINES:
        raise LimitError(f"an edit that reorders more than {MAX_DIFF_LINES:,} lines")
    from rapidfuzz.distance import LCSseq

    numbers = {line: number for number, line in enumerate(shared)}
    return LCSseq.similarity([numbers[line] for line in before], [numbers[line] for line in after])
