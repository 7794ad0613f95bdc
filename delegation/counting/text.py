"""Count the lines of a text, of a program and of an old/new pair."""

from delegation.counting.writes import MAX_DIFF_LINES, LimitError


def count_lines(text: str) -> int:
    """Count lines. Blank ones count, a final newline adds none, and empty text is 0."""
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
    if "\r" in text:
        text = text.replace("\r\n", "\n").removesuffix("\r")
    return text.removesuffix("\n").split("\n")


def _common_lines(before: list[str], after: list[str]) -> int:
    # A line on one side only is in no common subsequence. Most edits are settled by dropping
    # those, which spares the hook the import below.
    shared = set(before).intersection(after)
    before = list(filter(shared.__contains__, before))
    after = list(filter(shared.__contains__, after))
    if before == after:
        return len(before)
    if max(len(before), len(after)) > MAX_DIFF_LINES:
        raise LimitError(f"an edit that reorders more than {MAX_DIFF_LINES:,} lines")
    # More often than not, one side is still wholly within the other.
    shorter, longer = sorted((before, after), key=len)
    remaining = iter(longer)
    if all(line in remaining for line in shorter):
        return len(shorter)
    from rapidfuzz.distance import LCSseq

    return LCSseq.similarity(before, after)
