import shutil
from contextlib import closing

import duckdb
import pytest

from delegation.doctor import rate_checks
from delegation.doctor.fresh_read import FreshRead
from delegation.ingest.update import UpdateOptions, update
from tests.support import ago, heredoc, patch, posix_only, text, write


def trouble(home, code):
    checks = home.json("doctor", code=code)["checks"]
    assert all(check["next_step"] for check in checks if check["status"] != "pass")
    # These two depend on what else runs on the machine.
    own = [check for check in checks if check["name"] not in ("second run", "stalled runs")]
    return {check["name"]: check["status"] for check in own if check["status"] != "pass"}


@pytest.fixture
def healthy(home, stand_in):
    home.work(delegated=300, typed=100)
    home.claude().call("Bash", {"command": heredoc("a.py", 5)})
    home.run("install")
    home.report()


@posix_only
def test_doctor_passes_a_healthy_home_also_after_its_logs_shrink(home, healthy):
    assert trouble(home, 0) == {}
    for log in home.path.glob(".claude/projects/*/*.jsonl"):
        log.write_bytes(log.read_bytes().splitlines(keepends=True)[0])
    assert "pass  fresh read: 3 calls" in home.run("doctor").stdout


def test_doctor_fails_a_missing_side(home, stand_in):
    write(home.claude(), 300)
    found = trouble(home, 1)
    assert (found["both sides"], found["rate not stuck"], found["hooks"]) == (
        "fail",
        "fail",
        "warn",
    )


@posix_only
@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE typed SET added = added + 1",
        "DELETE FROM typed WHERE added = 5",
        "DELETE FROM outcomes WHERE level = 2",
    ],
)
def test_doctor_catches_a_history_that_differs_from_the_logs(home, healthy, tampering):
    with duckdb.connect(home.data / "history.duckdb") as database:
        database.execute(tampering)
    found = trouble(home, 1)
    assert found["fresh read"] == "fail"
    assert ("hook agrees" in found) == ("UPDATE" in tampering)
    home.run("cache", "clear")
    assert trouble(home, 0) == {}


@posix_only
@pytest.mark.parametrize(
    "change", [lambda _: "{}", lambda old: old.replace("/bin/python", "/bin/gone")]
)
def test_doctor_notices_hooks_that_are_gone_or_dead(home, healthy, change):
    home.settings.write_text(change(home.settings.read_text()))
    assert trouble(home, 1) == {"hooks": "fail"}


@posix_only
@pytest.mark.parametrize(
    ("tool", "fields", "result"),
    [
        ("SaveFile", {"path": "a.py", "content": text(9)}, {}),
        ("Write", {"file_path": "a.py", "body": text(9)}, {}),
        ("Apply", {"ops": []}, {"toolUseResult": {"structuredPatch": []}}),
    ],
)
def test_doctor_notices_format_drift(home, healthy, tool, fields, result):
    log = home.claude(ago(seconds=-2))
    log.result(log.request(tool, fields), **result)
    assert trouble(home, 1) == {"format drift": "fail"}
    write(log, 1)
    assert trouble(home, 0) == {"format drift": "warn"}


def status_of(home, name, code):
    (check,) = (c for c in home.json("doctor", code=code)["checks"] if c["name"] == name)
    return check["status"], check["detail"]


def test_a_second_run_reads_nothing_and_is_no_stored_answer(home, healthy):
    home.json("report")
    (stored,) = home.cache.glob("answer-*")
    made = stored.stat().st_mtime_ns
    assert status_of(home, "second run", 0)[1].endswith(" 0 bytes of logs read")
    assert stored.stat().st_mtime_ns != made


def test_a_slow_second_run_is_a_warning(home, healthy, monkeypatch):
    monkeypatch.setattr(rate_checks, "_SECOND_RUN_SECONDS", 0)
    with closing(update(UpdateOptions())) as updated:
        assert rate_checks.check_cached_report_speed(updated).status == "warn"


def test_doctor_fails_when_read_positions_cannot_be_saved(home, healthy):
    (home.cache / "positions").unlink()
    (home.cache / "positions").mkdir()
    home.json("report")
    assert status_of(home, "second run", 1)[0] == "fail"


def test_doctor_warns_of_a_window_with_one_side(home, stand_in):
    home.work(delegated=300, typed=100, days_ago=20)
    write(home.claude(), 5)
    assert trouble(home, 0) == {"both sides": "warn", "rate not stuck": "warn", "hooks": "warn"}


def test_doctor_names_the_folders_and_versions(home, healthy):
    assert status_of(home, "client versions", 0) == ("pass", "claude 2.1.358; codex 0.177.4")
    shutil.rmtree(home.path / ".codex")
    assert trouble(home, 0) == {"log folders": "warn"}
    shutil.rmtree(home.path / ".claude/projects")
    assert trouble(home, 1) == {"log folders": "fail", "hook agrees": "warn"}


TROUBLES = {
    ("bad lines", "warn"): lambda home: home.claude().path.write_text("not json\n"),
    ("unreadable logs", "fail"): lambda home: home.claude().path.write_text("{}", "utf-16"),
    ("hooks", "fail"): lambda home: home.change_settings(disableAllHooks=True),
    ("log retention", "warn"): lambda home: home.change_settings(cleanupPeriodDays=6),
    ("watcher", "warn"): lambda home: (home.data / "watcher.json").write_text("{}"),
    ("faults", "warn"): lambda home: home.hook("pre-tool", b"{"),
}


@posix_only
@pytest.mark.parametrize(("check", "status"), TROUBLES)
def test_each_trouble_shows_in_its_own_check(home, healthy, check, status):
    TROUBLES[check, status](home)
    assert trouble(home, int(status == "fail")) == {check: status}


@posix_only
def test_doctor_names_a_stalled_run(home, healthy):
    job_id = home.run("run", "--idle", "0.2s", "sleep", "30", code=124).stdout.split()[0]
    assert f"run {job_id} is stalled" in status_of(home, "stalled runs", 0)[1]


def check_named(home, name):
    (check,) = (c for c in home.json("doctor", code=None)["checks"] if c["name"] == name)
    assert check["status"] != "pass"
    return check


def test_the_rule_that_doctor_offers_for_a_driven_terminal_works(home, healthy):
    home.claude().call("Bash", {"command": "tmux new -d -s work codex"})
    patch(home.codex(source="vscode", originator="codex-tui"), 50)
    home.configure(check_named(home, "independent work")["paste"])
    assert home.report()["delegate_lines"] == 350
    assert trouble(home, 0) == {}


def test_doctor_names_hand_offs_whose_logs_are_not_found(home, healthy):
    home.claude().call("Bash", {"command": "GEMINI_CLI_HOME=$PWD/task gemini -p 'Do it'"})
    assert check_named(home, "missing logs")["paste"].startswith("[logs]\ngemini = ")


def test_doctor_and_the_report_name_what_cannot_be_counted(home, healthy):
    log = home.claude()
    log.call("Bash", {"command": "goose up; aider --version; qwen -p 'Do it'"})
    log.call("mcp__lab__stage", {"notebook_path": "a.ipynb", "cells": [text(12)]})
    write(log, 1)
    assert trouble(home, 0) == {"unread delegates": "warn", "format drift": "warn"}
    shown = home.run("report").stdout
    assert "1 hand-off to qwen" in shown
    assert "1 call of mcp__lab__stage" in shown
    assert "goose" not in shown


def test_doctor_names_work_with_no_supervisor(home, healthy):
    patch(home.codex(ago(3)), 400)
    assert "400 lines" in check_named(home, "unsupervised work")["detail"]


def test_doctor_asks_for_a_new_install_where_mcp_tools_pass_the_hook_by(home, healthy):
    home.settings.write_text(
        home.settings.read_text().replace("^(", "").replace("|mcp__.*|Agent|Task)$", "")
    )
    assert "some tools" in check_named(home, "hooks")["detail"]
    home.run("install")
    assert trouble(home, 0) == {}


@posix_only
def test_doctor_starts_the_delegate_and_says_when_that_fails(home, healthy, stand_in):
    assert status_of(home, "route", 0)[0] == "pass"
    assert (
        "exec -s workspace-write --skip-git-repo-check --help"
        in stand_in.with_name("heard").read_text()
    )
    assert home.json("jobs")["jobs"] == []
    stand_in.unlink()
    assert "could not be started" in check_named(home, "route")["detail"]
    home.configure('[gate]\ndelegate_command = "cd . && no-such-wrapper --yes"')
    assert "no-such-wrapper is not on PATH" in check_named(home, "route")["detail"]


def test_a_log_that_grows_after_the_update_is_left_out_of_the_fresh_read(home):
    write(home.claude(), 3)
    write(growing := home.claude(), 5)
    with closing(FreshRead()) as fresh, closing(update(UpdateOptions(verify=True))) as done:
        write(growing, 7)
        with done.ledger.store.file_attached():
            check = fresh.check(done.ledger.store)
    assert (check.status, check.detail) == ("pass", "1 call in 2 logs match the history")


def test_a_log_that_vanishes_during_the_check_is_no_difference(home):
    write(home.claude(), 3)
    write(vanishing := home.claude(), 5)
    # So little is read only when it is asked for, which is after the log has gone.
    with closing(FreshRead()) as fresh, closing(update(UpdateOptions(verify=True))) as done:
        vanishing.path.unlink()
        with done.ledger.store.file_attached():
            check = fresh.check(done.ledger.store)
    assert (check.status, check.detail) == ("pass", "1 call in 2 logs match the history")
