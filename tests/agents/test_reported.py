"""Set-ups that people have, on which the number once flattered or fell short."""

import json
import shutil

import pytest

from tests.support import ROOT, ago, git, lines_by_key, patch, posix_only, sides, text, write

REPORTED = ROOT / "fixtures/reported"
CASES = sorted(case.name for case in REPORTED.iterdir() if not (case / "payload.json").exists())


@pytest.mark.parametrize("name", CASES)
def test_each_reported_case(home, name):
    expected, report = home.copy_recorded(name, REPORTED), home.report(by="file")
    delegated = report["delegate_lines"] + report["unsupervised_lines"]
    found = {
        **report,
        "delegate_lines": delegated,
        "delegate_lines_at_least": delegated,
        "files": list(lines_by_key(report)),
        "by_project": lines_by_key(home.report(by="project")),
        "doctor_names": [work["name"] for work in report["uncounted"]],
    }
    assert {key: found[key] for key in expected} == expected


def numbered_write(log, name, lines, error=""):
    log.call("Write", {"file_path": name, "content": text(lines)}, error, call_id="Write:0")


@pytest.mark.parametrize("padding", [0, 40_000])
@pytest.mark.parametrize("call_id", ["call_0", "toolu_0123456789abcdefghijklmn"])
def test_a_result_belongs_to_its_own_call(home, call_id, padding):
    def request(lines):
        log.request("Write", {"file_path": "a.py", "content": text(lines)}, call_id)

    log = home.claude(session="first")
    log.say("x" * padding)
    for lines, error in ((1, ""), (2, "Permission denied"), (4, "")):
        request(lines)
        log.result(call_id, error)
    log.call("Read", {"file_path": "a.py"}, call_id=call_id)
    request(8)
    home.report()
    request(16)
    home.report()
    log.result(call_id)
    blocks = [
        {"type": "tool_use", "id": call_id, "name": "Write", "input": {"content": text(lines)}}
        for lines in (32, 64)
    ]
    log.row("assistant", {"id": "msg_parallel", "model": log.model, "content": blocks})
    log.result(call_id, "Permission denied")
    log.result(call_id)
    shutil.copy(log.path, log.path.with_name("fork.jsonl"))
    assert sides(home.report()) == sides(home.cold_report()) == (0, 1 + 4 + 16 + 64)
    largest = home.json("top")["writes"][0]["call"]
    explained = home.json("explain", "--call", largest)
    assert (explained["lines"], explained["call"]["note"]) == (64, "")


def test_numbered_results_that_come_first_find_their_calls(home):
    log = home.claude()
    for lines, error in ((1, "Permission denied"), (2, "")):
        log.result("Write:0", error)
        log.request("Write", {"content": text(lines)}, "Write:0")
    assert sides(home.report()) == (0, 2)


def test_codex_with_repeated_ids_loses_no_line(home):
    home.supervise()
    for _ in range(2):
        log = home.codex()
        patch(log, 1, log.session, call_id="call_0")
        patch(log, 20, error="patch rejected", call_id="call_0")
        patch(log, 300, log.session, call_id="call_0")
        late = {"type": "FileChange", "id": "call_0", "status": "completed", "changes": {}}
        log.row("event_msg", {"type": "item_completed", "item": late})
    assert sides(home.report()) == (602, 0)


def test_forgetting_one_numbered_call_keeps_the_others(home):
    numbered_write(home.claude(ago(9)), "a.py", 3)
    home.run("forget", "--all", "--yes")
    numbered_write(home.claude(), "b.py", 4)
    assert sides(home.report()) == (0, 4)


def test_two_machines_numbered_calls_are_not_copies(home):
    numbered_write(log := home.claude(ago(1)), "a.py", 3)
    home.run("export", "--out", "theirs.parquet")
    log.path.unlink()
    shutil.rmtree(home.own)
    numbered_write(home.claude(), "b.py", 4)
    home.run("export", "--out", "ours.parquet")
    numbered_write(home.claude(), "c.py", 5)
    assert sides(home.report(include=["."])) == (0, 12)


def test_a_review_is_no_delegated_work(home):
    home.supervise()
    review, worker = home.codex(), home.codex()
    for log in (review, worker):
        log.shell(f"python3 - <<'E'\n{text(200)}E")
    patch(worker, 13)
    home.claude().call("Bash", {"command": "python3 -c 'print(1)'"})
    report = home.report()
    assert sides(report) == (213, 1)
    assert list(report["excluded_lines"].values()) == [200]
    review.shell("""python3 -c 'open("a.py", "w").write("a")'""")
    assert sides(home.report()) == (414, 1)


def test_a_failed_mcp_write_is_0_and_a_failed_mcp_command_still_ran(home):
    log, edit = home.claude(), {"file_path": "a.py", "old_string": "a", "new_string": "b"}
    log.call("mcp__dc__edit_block", edit, error="Access denied")
    call_id = log.request("mcp__dc__edit_block", edit)
    block = {"type": "tool_result", "tool_use_id": call_id, "content": "Exact match not found"}
    log.row("user", {"content": [block]})
    log.call("mcp__dc__start_process", {"command": "echo a > a.py; false"}, error="exited 1")
    log.call("mcp__dc__start_process", {"command": "echo b > a.py"}, error="PreToolUse: no")
    assert sides(home.report()) == (0, 1)


def test_the_plans_are_told_from_the_code(home):
    write(home.claude(), 300, "PLAN.md")
    write(home.claude(), 25, "tests/test_a.py")
    patch(home.codex(), 75)
    assert lines_by_key(home.report(by="kind")) == {"prose": 300, "code": 75, "tests": 25}
    assert home.report(metric="code-lines")["rate"] == home.report()["code_rate"] == 0.75
    assert "Without plans and docs it is 75.0%" in home.run("report").stdout.replace("\n", " ")


def test_a_pattern_finds_a_home_for_each_task_also_one_made_later(home):
    home.supervise()
    home.configure('[logs]\ncodex = ["~/tasks/*/.codex"]')
    for task in (1, 2):
        patch(home.codex(), 5)
        (folder := home.path / f"tasks/{task}").mkdir(parents=True)
        (home.path / ".codex").rename(folder / ".codex")
        assert sides(home.json("report")) == (5 * task, 0)


def test_opencodes_database_may_be_anywhere(home, monkeypatch):
    home.supervise_the_recordings()
    home.copy_recorded("opencode-2.2")
    folder = home.path / ".local/share/opencode"
    (folder / "opencode.db").rename(home.path / "mine.sqlite")
    (folder / "thumbs.db").write_text("no database, and " * 100)
    monkeypatch.setenv("OPENCODE_DB", str(home.path / "mine.sqlite"))
    report = home.report()
    assert sides(report) == (10, 0)
    assert report["scan"]["unreadable"] == []


@posix_only
@pytest.mark.parametrize("layout", ["submodule", "separate"])
def test_a_worktree_belongs_to_its_checkout(home, tmp_path, layout):
    checkout = tmp_path / "shop"
    git(tmp_path, "init", "--separate-git-dir", tmp_path / "kept.git", checkout)
    git(checkout, "commit", "--allow-empty", "-m", "Start")
    if layout == "submodule":
        git(home.project, "init")
        git(home.project, "-c", "protocol.file.allow=always", "submodule", "add", checkout)
        checkout = home.project / "shop"
    git(checkout, "worktree", "add", tmp_path / "branch")
    write(home.claude(cwd=tmp_path / "branch"), 1)
    home.report()
    write(home.claude(cwd=checkout), 2)
    assert lines_by_key(home.report(by="project")) == {"shop": 3}


@pytest.mark.parametrize(
    ("folders", "projects"),
    [
        (["/home/me/.codex/worktrees/a1b2/shop/src", "/home/me/.worktrees/shop/fix"], ["shop"]),
        (["/srv/shop", "/srv/shop/worktrees/feature/cart"], ["shop"]),
        (["/home/me/workspaces/acme/shop", "/home/me/workspaces/acme/blog"], ["blog", "shop"]),
    ],
)
def test_more_layouts_of_removed_worktrees(home, folders, projects):
    for folder in folders:
        write(home.claude(cwd=folder), 1)
    assert sorted(lines_by_key(home.report(by="project"))) == projects


def test_an_id_that_hides_its_model_is_of_the_top_tier(home):
    payload = json.loads((REPORTED / "bedrock-arn-gate/payload.json").read_text())
    write(home.claude(model=payload["model"], entrypoint="sdk-cli"), 3)
    assert sides(home.report()) == (0, 3)
