"""Who asked for a session, and whether anyone was there."""

import json
import random
import sys
from datetime import timedelta

import duckdb
import pytest

from tests.support import HAIKU, OPUS, SONNET, ago, at, lines_by_key, patch, sides, write

NOON = at("2026-03-01T12:00")
# A stand-in that logs and prints as `codex exec` does.
DELEGATE = """
import os, pathlib
from datetime import UTC, datetime
from delegation.demo.logs import CodexLog
log = CodexLog(pathlib.Path.home() / ".codex", os.getcwd(), datetime.now(UTC), "vscode", "bridge")
print("session id:", log.session, flush=True)
log.patch("*** Add File: a.py\\n+a\\n")
"""


def later(**amount):
    return NOON + timedelta(**amount)


def ask(home, session, command="codex exec 'Do it'", when=NOON, error="", **more):
    log = home.claude(when, session=session, **more)
    log.call("Bash", {"command": command}, error)
    return log


def pairs(home):
    listed = home.json("handoffs", "--all")["handoffs"]
    return {row["delegate_session"]: (row["supervisor_session"], row["how"]) for row in listed}


@pytest.mark.parametrize(
    ("offset", "is_supervised"),
    [({"seconds": -1}, False), ({"hours": 11, "minutes": 59}, True), ({"hours": 12.01}, False)],
)
@pytest.mark.parametrize("start", [0, 11.9])
def test_a_delegate_needs_a_supervisors_call_in_the_12_hours_before(
    home, start, offset, is_supervised
):
    home.supervise(later(hours=start))
    patch(home.codex(later(hours=start) + timedelta(**offset)), 5)
    report = home.report()
    shares = (report["delegate_lines"], report["unsupervised_lines"])
    assert shares == ((5, 0) if is_supervised else (0, 5))


def test_codex_logs_that_outlast_claudes_do_not_lift_the_rate(home):
    for days in range(150):
        # Claude's older logs are gone, and so is a week between two runs of ours.
        if days < 31 and not 10 <= days < 17:
            write(home.claude(ago(days)), 77)
        patch(home.codex(ago(days)), 23)
    assert home.report()["rate"] == 0.23


def test_with_no_supervisor_no_view_has_a_rate(home):
    patch(home.codex(), 500)
    write(home.claude(model=HAIKU, entrypoint="sdk-cli"), 500)
    home.run("report", "--html", "page.html")
    page = (home.project / "page.html").read_text().partition("</style>")[2]
    commands = (["report"], ["report", "--csv"], ["compare"], ["gate", "status"], ["statusline"])
    shown = [page, home.banner(), *(home.run(*command).stdout for command in commands)]
    assert not any("100.0%" in text or "1.0," in text for text in shown)
    (day,) = home.json("sql", "FROM days")
    assert (day["rate"], day["delegate_lines"], day["unsupervised_lines"]) == (None, 0, 1000)
    assert home.report(metric="tokens")["rate"] is None
    home.run("export", "--out", "out.json")
    exported = json.loads((home.project / "out.json").read_text())
    assert {row["role"] for row in exported} == {"unsupervised"}


def test_an_old_export_follows_the_rule_as_far_as_its_rows_show(home):
    patch(home.codex(later(days=-5)), 100)
    write(home.claude(NOON), 3, "PLAN.md")
    patch(home.codex(later(hours=1)), 5)
    home.run("export", "--out", "new.parquet")
    old = """SELECT * EXCLUDE (kind, supervisor_session)
             REPLACE (replace(role, 'unsupervised', 'delegate') AS role) FROM 'new.parquet'"""
    duckdb.sql(f"COPY ({old}) TO 'old.parquet'")
    home.delete_logs()
    home.run("forget", "--all", "--yes")
    for files in (["old.parquet"], ["old.parquet", "new.parquet"]):
        report = home.report(include=files, by="kind")
        assert sides(report) == (5, 3)
        assert report["unsupervised_lines"] == 100
        assert lines_by_key(report) == {"code": 105, "prose": 3}


@pytest.mark.parametrize(
    "command",
    [
        "cd sub && timeout 600 codex exec - < brief.md",
        "npx @openai/codex@latest exec 'Do it' &",
        "never-seen codex exec 'Do it'",
        "tmux new -d 'codex exec \"Do it\"'",
        "node ~/.claude/plugins/codex/scripts/codex-companion.mjs task 'Do it'",
    ],
)
def test_a_command_hands_off_each_session_that_a_program_began_just_after_it(home, command):
    ask(home, "boss", command)
    for session, seconds in (("before", -1), ("one", 1), ("two", 119), ("late", 121)):
        patch(home.codex(later(seconds=seconds), session=session), 5)
    patch(home.codex(later(seconds=2), source="cli", originator="codex-tui"), 5)
    assert pairs(home) == dict.fromkeys(("one", "two"), ("boss", "command"))
    assert lines_by_key(home.report(by="supervisor")) == {"boss": 10, "": 15}


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("codex --version", ""),
        ("grep codex -p notes.md; git commit -m 'Run codex exec'", ""),
        ("gemini -p 'Do it'", ""),
        ("codex exec 'Do it'", "The user doesn't want to proceed"),
    ],
)
def test_no_supervisor_is_guessed(home, command, error):
    ask(home, "boss", command, error=error)
    patch(home.codex(later(seconds=1)), 5)
    assert pairs(home) == {}
    assert sides(home.report()) == (5, 0)


def test_the_nearest_supervisor_in_the_same_project_wins(home):
    ask(home, "early")
    ask(home, "near", when=later(seconds=10))
    ask(home, "elsewhere", when=later(seconds=20), cwd="/work/other")
    for session, cwd in (("here", None), ("there", "/work/other"), ("neither", "/work/third")):
        patch(home.codex(later(seconds=30), cwd, session=session), 5)
    assert pairs(home) == {"here": ("near", "command"), "there": ("elsewhere", "command")}


def test_a_forks_copy_of_a_command_starts_nothing(home):
    for session, when in (("boss", NOON), ("fork", later(hours=1))):
        log = home.claude(when, session=session)
        log.call("Bash", {"command": "codex exec 'Do it'"}, call_id="toolu_copied")
    patch(home.codex(later(hours=1, seconds=5)), 5)
    assert pairs(home) == {}


@pytest.mark.parametrize(
    ("boss", "model", "entrypoint", "role"),
    [
        (OPUS, HAIKU, "claude-desktop", "delegate"),
        (OPUS, OPUS, "sdk-cli", "supervisor"),
        (SONNET, SONNET, "sdk-cli", "supervisor"),
        (SONNET, OPUS, "sdk-cli", "supervisor"),
    ],
)
def test_handing_off_counts_only_to_a_cheaper_model(home, boss, model, entrypoint, role):
    ask(home, "boss", "claude -p 'Do it'", model=boss)
    for subagent in ("", "helper"):
        more = {"model": model, "entrypoint": entrypoint, "subagent": subagent}
        write(home.claude(later(seconds=2), session="asked", **more), 5)
    assert home.report()[f"{role}_lines"] == 10
    (handoff,) = home.json("handoffs", "--all")["handoffs"]
    assert (handoff["role"], handoff["lines"], handoff["model"]) == (role, 10, model)


def test_a_delegates_own_command_hands_nothing_off(home):
    ask(home, "boss", "claude -p --model haiku 'Do it'")
    ask(home, "cheap", when=later(seconds=1), model=HAIKU, entrypoint="claude-desktop")
    patch(home.codex(later(seconds=2)), 5)
    assert pairs(home) == {"cheap": ("boss", "command")}


def test_a_rule_can_name_an_entrypoint(home):
    home.supervise()
    write(home.claude(entrypoint="sdk-ts"), 5)
    home.configure('[[roles]]\nentrypoint = "sdk-*"\nrole = "delegate"')
    assert sides(home.report()) == (5, 0)


def bridge(home, named, seconds=60):
    log = home.claude(NOON, session="boss")
    call_id, log.at = log.request("mcp__bridge__ask", {"prompt": "Do it"}), later(seconds=seconds)
    block = {"type": "tool_result", "tool_use_id": call_id, "content": json.dumps(named)}
    log.row("user", {"content": [block]})


def test_a_bridge_hands_off_the_session_that_began_meanwhile_and_that_it_names(home):
    bridge(home, [{"threadId": "asked"}, {"threadId": "older"}], seconds=900)
    for session, seconds in (("asked", 600), ("older", -5), ("unnamed", 5)):
        patch(home.codex(later(seconds=seconds), None, "vscode", "bridge", session), 5)
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "asked"}}}
    patch(home.codex(later(seconds=700), None, source, "bridge", "child"), 2, "b.py")
    (handoff,) = home.json("handoffs", "--all")["handoffs"]
    assert handoff["how"] == "mcp"
    assert handoff["lines"] == 7
    assert len(handoff["files"]) == 2
    assert lines_by_key(home.report(by="supervisor")) == {"boss": 7, "": 10}
    shown = home.run("explain", "--session", "child").stdout.replace("\n  ", " ")
    assert "delegate, because" in shown
    assert "session boss had an MCP call open" in shown
    assert home.json("explain", "--session", "unnamed")["role"] == "independent"
    assert "no session" in home.run("explain", "--session", "absent", code=2).stderr


def test_a_cheaper_subagent_is_a_hand_off(home):
    write(home.claude(NOON, session="boss"), 1)
    write(home.claude(later(seconds=1), session="boss", subagent="a", model=HAIKU), 5)
    write(home.claude(later(seconds=2), session="boss", subagent="b"), 7)
    assert pairs(home) == {"boss/agent-a": ("boss", "subagent")}
    (group,) = home.report(by="supervisor")["groups"]
    assert group["key"] == "boss"
    assert sides(group) == (5, 8)
    assert "1 hand-off, 5 delegated lines" in home.run("handoffs", "--all").stdout


@pytest.mark.parametrize("tells_its_id", [True, False])
def test_a_run_ties_its_session_to_the_caller_for_good(home, monkeypatch, tells_its_id):
    ask(home, "boss", "delegation run -- ./wrapper.sh", ago(seconds=9))
    if tells_its_id:
        ask(home, "nearer", "delegation run -- ./wrapper.sh", ago())
        monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "boss")
    run = home.run("run", "--", sys.executable, "-c", DELEGATE).stdout.split()[0]
    for file in (home.data / "jobs").iterdir():
        file.unlink()
    (handoff,) = home.json("handoffs", "--all")["handoffs"]
    assert (handoff["supervisor_session"], handoff["how"], handoff["run"]) == ("boss", "run", run)
    assert sides(home.report()) == (1, 0)


def test_forgetting_a_supervisor_changes_no_other_line(home):
    bridge(home, {"threadId": "asked"})
    patch(home.codex(later(seconds=5), "/work/other", "vscode", "bridge", "asked"), 5)
    home.run("forget", "--project", "app", "--yes")
    assert sides(home.report()) == (5, 0)
    assert home.own_files_with("boss") == []
    home.run("forget", "--all", "--yes")
    with duckdb.connect(home.data / "history.duckdb", read_only=True) as database:
        assert database.sql("FROM activity").fetchall() == []


@pytest.mark.parametrize("seed", range(4))
def test_hand_offs_end_the_same_in_whatever_pieces_and_order_the_logs_arrive(home, seed):
    chance = random.Random(seed)
    bridge(home, {"threadId": "bridged"})
    patch(home.codex(later(seconds=9), None, "vscode", "bridge", "bridged"), 1)
    for number in range(3):
        when = later(minutes=10 * number + 10)
        boss = ask(home, f"boss-{number}", "codex exec a & claude -p --model haiku b", when)
        ask(home, f"refused-{number}", when=when + timedelta(seconds=1), error="Permission denied")
        when += timedelta(seconds=2)
        patch(home.codex(when, session=f"codex-{number}"), 2, call_id="call_0", path=str(number))
        write(home.claude(when, model=HAIKU, session=f"haiku-{number}"), 4)
        write(boss, 8)
    unwritten = {log: log.read_bytes() for log in sorted(home.path.glob(".*/**/*.jsonl"))}
    for log in unwritten:
        log.unlink()
    while unwritten:
        for log in chance.sample(sorted(unwritten), min(5, len(unwritten))):
            size = chance.choice((150, 500, 5000))
            with log.open("ab") as file:
                file.write(unwritten[log][:size])
            unwritten[log] = unwritten[log][size:]
        unwritten = {log: rest for log, rest in unwritten.items() if rest}
        home.report()
    groups = {group["key"]: sides(group) for group in home.report(by="supervisor")["groups"]}
    assert groups == {"boss": (1, 0), **{f"boss-{number}": (6, 8) for number in range(3)}}
    assert len(pairs(home)) == 7


def test_a_review_whose_parent_left_no_log_is_still_handed_off(home):
    ask(home, "boss", "codex review --base main")
    home.codex(later(seconds=1), None, {"subagent": "review"}, session="r", parent_thread_id="gone")
    assert pairs(home) == {"r": ("boss", "command")}
