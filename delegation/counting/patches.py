"""Lines of patches: Codex's `apply_patch` envelope and unified diffs."""

import re

from delegation.counting.paths import resolve
from delegation.counting.writes import Write

_SECTION = re.compile(r"\n\*\*\* (Add File|Update File|Delete File|Move to|End Patch):?([^\n]*)")
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")


def count_patch_lines(body: str) -> tuple[int, int]:
    """Return the added and removed lines of hunks that come with no file headers."""
    body = "\n" + body
    return body.count("\n+"), body.count("\n-")


def count_apply_patch(patch: str, cwd: str) -> list[Write]:
    """Count a `*** Begin Patch` text, a write per file."""
    pieces = _SECTION.split("\n" + patch)
    writes = []
    for action, name, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        added, removed = count_patch_lines(body)
        if action not in ("Delete File", "End Patch") and added + removed:
            path = resolve(name.strip(), cwd)
            writes.append(Write("patch", added, removed, (path,), origin="apply_patch"))
    return writes


def count_unified_diff(diff: str, cwd: str) -> list[Write]:
    """Count a unified diff, a write per file. Deleting a file is 0."""
    lines = diff.split("\n")
    current = Write("patch", 0, origin="diff", must_apply=False)
    writes = [current]
    in_hunk = False
    old_left = new_left = 0
    for number, line in enumerate(lines):
        if line.startswith("@@"):
            sizes = _HUNK.match(line)
            old_left, new_left = (int(sizes[1] or 1), int(sizes[2] or 1)) if sizes else (0, 0)
            in_hunk = True
        elif line.startswith("diff ") or (line == "-- " and old_left <= 0):
            in_hunk = False
        elif _opens_file(lines, number, old_left, new_left):
            name = lines[number + 1][4:].split("\t")[0].strip().strip('"')
            paths = (resolve(name.removeprefix("b/"), cwd),)
            current = Write("patch", 0, 0, paths, origin="diff", must_apply=False)
            if name != "/dev/null":
                writes.append(current)
            in_hunk = False
        elif in_hunk:
            added, removed = line.startswith("+"), line.startswith("-")
            current.added += added
            current.removed += removed
            if not line.startswith("\\"):
                old_left -= not added
                new_left -= not removed
    return [write for write in writes if write.lines]


def _opens_file(lines: list[str], number: int, old_left: int, new_left: int) -> bool:
    if not lines[number].startswith("--- "):
        return False
    plus, following = [*lines[number + 1 : number + 3], "", ""][:2]
    if not plus.startswith("+++ "):
        return False
    if old_left <= 0 or new_left <= 0:
        return True
    # Typed hunk sizes are often too large, so the pair is body only if it fits them.
    return following.startswith("@@") and (old_left, new_left) != (1, 1)
