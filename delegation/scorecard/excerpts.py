"""Show a reviewer the protected lines that the work has changed."""

import difflib
import re

from delegation.scorecard.protection import ProtectedEdit

_MAX_LINES = 40
_FEWEST_LINES_A_FILE = 6
# Comparing is quadratic at worst, and no more than this could be shown.
_COMPARED_LINES, _LINES_ABOVE = 3000, 500
_STARTS_TEST = re.compile(r"\s*(async |pub )?(def|fn|func|class|it|test|describe|exports)\b")


def of_protected_edits(edits: list[ProtectedEdit]) -> str:
    """Give each file's changed lines, with each old one above what took its place."""
    blocks = {edit.path: _changed_lines(edit) for edit in edits if edit.needs_review}
    # An added line can also end a test early, or skip it.
    others = (edit for edit in edits if not edit.needs_review and not edit.is_new)
    blocks |= {edit.path: lines for edit in others if (lines := _changed_lines(edit))}
    each = max(_FEWEST_LINES_A_FILE, _MAX_LINES // max(1, len(blocks)))
    shown: list[str] = []
    for number, (path, lines) in enumerate(blocks.items()):
        if len(shown) >= _MAX_LINES:
            return "\n".join([*shown, f"[and {len(blocks) - number:,} more files]"])
        more = [f"  [and {len(lines) - each:,} more lines]"] if lines[each:] else []
        shown += [path, *(f"  {line[:200]}" for line in lines[:each]), *more]
    return "\n".join(shown)


def _changed_lines(edit: ProtectedEdit) -> list[str]:
    if "\0" in edit.before + edit.after:
        return ["(a binary file)"]
    old, new = edit.before.splitlines(), edit.after.splitlines()
    differing = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    start = max(0, next(differing, min(len(old), len(new))) - _LINES_ABOVE)
    old, new = old[start : start + _COMPARED_LINES], new[start : start + _COMPARED_LINES]
    lines = []
    for kind, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes():
        adds_test = kind == "insert" and any(map(_STARTS_TEST.match, new[k:m]))
        if kind != "equal" and (not adds_test or (edit.needs_review and edit.only_adds)):
            lines += [f"@ {heading}"] if (heading := _heading(old, i)) else []
            lines += [*(f"- {line}" for line in old[i:j]), *(f"+ {line}" for line in new[k:m])]
    return lines


def _heading(lines: list[str], at: int) -> str:
    """Return the nearest line above that begins a test, if the given line lies inside one."""
    if at >= len(lines) or _STARTS_TEST.match(lines[at]) or not lines[at][:1].isspace():
        return ""
    return next((line.strip() for line in reversed(lines[:at]) if _STARTS_TEST.match(line)), "")
