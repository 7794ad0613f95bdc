import pytest

from delegation.counting.calls import count_call
from delegation.derived.file_kinds import kind_of
from tests.support import heredoc, text

THREE = text(3)
DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n"
ENVELOPE = "*** Begin Patch\n*** Add File: a.py\n+a\n*** End Patch"


@pytest.mark.parametrize(
    ("tool", "fields", "counted"),
    [
        ("write_file", {"path": "a.py", "content": THREE, "mode": "append"}, ("write", 3)),
        ("edit_file", {"path": "a.py", "edits": [{"oldText": "a", "newText": "b"}]}, ("edit", 2)),
        ("edit_file", {"path": "a.py", "code_edit": THREE, "instruction": "x"}, ("write", 3)),
        ("edit_file", {"path": "a.py", "code_edit": THREE, "dryRun": True}, None),
        ("edit_block", {"file_path": "a.py", "old_string": "a", "new_string": ""}, ("edit", 1)),
        ("insert_after_symbol", {"relative_path": "a.py", "body": THREE}, ("write", 3)),
        ("replace_content", {"relative_path": "a.py", "needle": "a", "repl": "b"}, ("edit", 2)),
        ("create_new_file", {"pathInProject": "a.py", "text": THREE}, ("write", 3)),
        ("apply_patch", {"patch": DIFF}, ("patch", 2)),
        ("apply_patch", {"input": ENVELOPE}, ("patch", 1)),
        ("start_process", {"command": heredoc("a.py", 3)}, ("shell-file", 3)),
        ("execute_shell_command", {"command": "echo a > ../a.py", "cwd": "x"}, ("shell-file", 1)),
        ("run_command", {"command": "'a' | Out-File a.py", "shell": "pwsh"}, ("shell-file", 1)),
        ("execute_tool", {"command": "echo a > a.py"}, None),
        ("write_memory", {"memory_name": "notes", "content": THREE}, None),
        ("create_issue", {"title": "a", "body": THREE}, None),
        ("create_or_update_file", {"repo": "a", "path": "a.py", "content": THREE}, None),
        ("search_in_file", {"path": "a.py", "text": THREE}, None),
        ("write_file", None, None),
    ],
)
def test_a_tool_is_counted_by_its_form(tool, fields, counted):
    writes = count_call(f"mcp__any-server__{tool}", fields, "/repo")
    expected = [(*counted, ("/repo/a.py",))] if counted else []
    assert [(write.channel, write.lines, write.paths) for write in writes] == expected


@pytest.mark.parametrize(
    ("kind", "paths"),
    {
        "code": ["", "src/latest.py", "Makefile", "CMakeLists.txt", "contest.go"],
        "tests": ["tests/a.py", "a_test.go", "src/a.spec.ts", "CartTest.java", "test_a.py"],
        "prose": ["PLAN.md", "tests/README", "docs/a.rst"],
    }.items(),
)
def test_kinds(kind, paths):
    assert {kind_of(path and f"/tests/app/{path}", "/tests/app") for path in paths} == {kind}
