import pytest
from hypothesis import given
from hypothesis import strategies as st

from delegation.counting.calls import count_call
from delegation.counting.patches import count_unified_diff
from delegation.counting.paths import resolve
from delegation.counting.text import count_changes, count_lines
from delegation.counting.writes import MAX_DIFF_LINES, LimitError, ShapeError


def counts(writes):
    return [(write.channel, write.added, write.removed, *write.paths) for write in writes]


@pytest.mark.parametrize(
    ("text", "lines"),
    [("", 0), ("a", 1), ("a\n", 1), ("\n", 1), ("a\n\nb", 3), ("a\u2028b\rc\x0cd", 1)],
)
def test_lines_end_only_at_a_newline(text, lines):
    assert count_lines(text) == lines


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("a\nb\nc", "a\nB\nc", (1, 1)),
        ("a\r\nb\r\n", "a\nb", (0, 0)),
        ("", "a\nb\n", (2, 0)),
        ("a\nb", "", (0, 2)),
        ("a\nb\nc", "c\na\nb", (1, 1)),
    ],
)
def test_changes(old, new, changes):
    assert count_changes(old, new) == changes


def longest_common(a, b):
    row = [0] * (len(b) + 1)
    for item in a:
        above, row = row, [0]
        for j, other in enumerate(b):
            row.append(above[j] + 1 if item == other else max(above[j + 1], row[j]))
    return row[-1]


@given(*[st.lists(st.sampled_from(["a", "b", "cc", "dd", "é"]), max_size=12)] * 2)
def test_the_diff_is_minimal(old, new):
    kept = longest_common(old, new)
    assert count_changes("\n".join(old), "\n".join(new)) == (len(new) - kept, len(old) - kept)


def test_a_long_repetitive_edit_is_counted_and_an_endless_one_refused():
    assert count_changes("aa\nbb\n" * 25_000, "bb\naa\n" * 25_000) == (1, 1)
    with pytest.raises(LimitError):
        count_changes("a\nb\n" * MAX_DIFF_LINES, "b\na\n" * MAX_DIFF_LINES)


def test_file_tools():
    edits = [{"old_string": "a", "new_string": "b\nc"}, {"old_string": "d", "new_string": ""}]
    cell = {"notebook_path": "/n.ipynb", "new_source": "a\nb"}
    multi = count_call("MultiEdit", {"file_path": "../a.py", "edits": edits}, "/repo/src")
    assert counts(multi) == [("edit", 2, 2, "/repo/a.py")]
    assert counts(count_call("NotebookEdit", cell)) == [("write", 2, 0, "/n.ipynb")]
    assert count_call("NotebookEdit", {**cell, "edit_mode": "delete"}) == []
    assert count_call("mcp__files__write_file", {"content": "a"}) == []
    with pytest.raises(ShapeError):
        count_call("Write", {"text": "renamed"})


def test_an_envelope_is_counted_by_file():
    patch = (
        "*** Begin Patch\n*** Update File: a.sql\n*** Move to: b.sql\n@@\n--- old\n+++new\n same\n"
        "*** End of File\n*** Delete File: c.py\n*** Add File: d.py\n+\n*** End Patch\n"
    )
    assert counts(count_call("apply_patch", {"input": patch}, "/r")) == [
        ("patch", 1, 1, "/r/b.sql"),
        ("patch", 1, 0, "/r/d.py"),
    ]


def test_a_diff_tells_headers_from_body_even_with_wrong_hunk_sizes():
    diff = (
        "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n same\n"
        "--- a/gone.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"
        "--- a/a.py\n+++ b/a.py\n@@ -1,9 +1,9 @@\n-a\n+b\n"
        "--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\n-a\n+b\n+c\n"
    )
    assert counts(count_unified_diff(diff, "/r")) == [
        ("patch", 1, 1, "/r/q.sql"),
        ("patch", 1, 1, "/r/a.py"),
        ("patch", 2, 1, "/r/b.py"),
    ]


@pytest.mark.parametrize(
    ("path", "cwd", "resolved"),
    [
        ("src\\a.py", "C:/repo", "C:/repo/src/a.py"),
        ("c:\\repo\\..\\a.py", "/x", "C:/a.py"),
        ("file:///C:/my%20repo", "", "C:/my repo"),
        ("file:///tmp/a%20b", "/x", "/tmp/a b"),
        ("\\\\server\\share\\a.py", "C:/repo", "//server/share/a.py"),
        ("/a//b/./c/", "/x", "/a/b/c"),
    ],
)
def test_paths_have_one_spelling(path, cwd, resolved):
    assert resolve(path, cwd) == resolved
