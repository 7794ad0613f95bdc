import time

import pytest

from delegation import cli
from tests.support import ago, at, lines_by_key, patch, posix_only, sides, write


def test_forgetting_asks_first(home):
    home.work(delegated=5, typed=3)
    assert "8 lines in 2 calls" in home.run("forget", "--all", input="n\n", code=1).stderr
    assert "--yes" in home.run("forget", "--all", code=1).stderr
    assert "say what to forget" in home.run("forget", "--yes", code=2).stderr
    assert sides(home.report()) == (5, 3)
    home.run("forget", "--all", input="y\n")
    assert sides(home.report()) == (0, 0)


def test_forgotten_days_do_not_come_back_by_any_road(home):
    log = home.claude(at("2026-03-01T12:00"))
    write(log, 3, call_id="toolu_old")
    log.at = at("2026-03-02T12:00")
    write(log, 4)
    write(home.claude(at("2026-03-05T12:00")), 3, call_id="toolu_old")
    home.run("forget", "--before", "2026-03-02", "--yes")
    assert lines_by_key(home.report()) == {"2026-03-02": 4}
    patch(home.codex(at("2026-02-01T12:00")), 9)
    (home.data / "history.duckdb").unlink()
    assert lines_by_key(home.report()) == {"2026-03-02": 4}
    assert home.report(metric="tokens")["days"][0]["key"] == "2026-03-02"


def test_a_forgotten_project_leaves_no_name_and_new_work_counts(home):
    secret = home.claude(ago(1), cwd="/work/zq-hidden")
    write(secret, 3, "zq-file.py")
    write(home.claude(), 4)
    home.run("forget", "--project", "zq-hidden", "--yes")
    assert lines_by_key(home.report(by="project")) == {"app": 4}
    for file in home.data.iterdir():
        assert b"zq-" not in file.read_bytes(), file
    secret.at = ago(seconds=-30)
    write(secret, 5)
    assert lines_by_key(home.report(by="project")) == {"zq-hidden": 5, "app": 4}


@posix_only
@pytest.mark.parametrize("what", [["--project", "zq-hidden"], ["--all"]])
def test_no_byte_of_a_forgotten_name_is_left(home, what):
    home.unpack_release()
    (folder := home.path / "zq-hidden").mkdir()
    for days in (1, 2, 3):
        log = home.claude(ago(days), folder, model="claude-opus-zq-model", session=f"zq-id{days}")
        write(log, 300, "zq-file.py", call_id=f"toolu_zq-call{days}x")
        patch(home.codex(ago(days), folder, session=f"zq-thread{days}"), 9, "zq-file.py")
        home.json("report", "--all", "--by", "file")
    log.path.with_name("zq-empty.jsonl").touch()
    (home.data / "history.duckdb").write_bytes((home.data / "history.duckdb").read_bytes()[:-9])
    home.report()
    assert home.verdict(cwd=str(folder), session_id="zq-id1") == "warn"
    home.run("gate", "pause", "1h", "--project", cwd=folder)
    home.run("run", "echo", "zq-output", cwd=folder)
    home.run("run", "echo", "other output")
    assert len(home.own_files_with("zq-")) > 7
    assert "goes too" in home.run("forget", *what, input="y\n").stderr
    for moment in ("at once", "once the logs are read again", "once one grew", "at last"):
        assert home.own_files_with("zq-") == [], moment
        if moment == "once one grew":
            with log.path.open("a") as file:
                file.write('{"type": "summary", "summary": "no call"}\n')
        home.json("report", "--all", "--by", "file")
    assert bool(home.own_files_with("other output")) == (what != ["--all"])
    assert sides(home.report()) == ((0, 0) if what == ["--all"] else (600, 60))


def test_forgetting_and_restoring_do_not_make_the_logs_be_read_again(home):
    home.work(delegated=5, typed=3, days_ago=9)
    write(log := home.claude(), 4)
    home.run("history", "backup", home.path / "copy")
    for change in (
        ["forget", "--before", ago(5).date(), "--yes"],
        ["history", "restore", home.path / "copy"],
    ):
        home.run(*change)
        report = home.json("report", "--all")
        assert report["scan"]["bytes_read"] == 0
        assert sides(report) == (0, 4)
    write(log, 2)
    assert sides(home.report()) == (0, 6)


@pytest.mark.parametrize("call_id", ["toolu_old", "Write:0"])
def test_a_forgotten_call_is_left_out_of_a_small_append(home, call_id):
    write(home.claude(ago(9)), 3, call_id=call_id)
    home.run("forget", "--before", ago(5).date(), "--yes")
    write(fork := home.claude(), 4)
    assert sides(home.report()) == (0, 4)
    write(fork, 3, call_id=call_id)
    assert sides(home.report()) == (0, 4)
    fork.at = ago(8)
    write(fork, 7)
    assert sides(home.report()) == (0, 4)


def test_forgetting_a_parent_changes_no_later_role(home):
    parent = home.codex(ago(3), source="mcp", originator="codex_cli_rs")
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent.session}}}
    write(home.claude(ago(1)), 3)
    patch(home.codex(ago(1), source=source, originator="codex_cli_rs"), 50)
    assert "Forgot 0 lines" in home.run("forget", "--before", f"{ago(2):%F}", "--yes").stdout
    assert sides(home.report()) == (50, 3)


@pytest.mark.parametrize("logs_were_ahead", [False, True])
def test_a_clock_that_ran_ahead_costs_no_later_work(home, monkeypatch, logs_were_ahead):
    write(home.claude(ago(-1 if logs_were_ahead else 0, minutes=1)), 3)
    tomorrow = time.time() + 86400
    with monkeypatch.context() as changed:
        changed.setattr(time, "time", lambda: tomorrow)
        assert cli.main(["forget", "--all", "--yes"]) == 0
    write(home.claude(), 4)
    assert sides(home.report()) == (0, 4)


@posix_only
def test_forgetting_changes_nothing_when_the_file_cannot_grow(home):
    import resource

    home.work(delegated=7000, typed=100, days_ago=9)
    home.work(delegated=5, typed=3)
    home.report()
    home.delete_logs()
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))}
    refusal = home.run("forget", "--since", f"{ago(2):%F}", "--yes", code=1, **full).stderr
    assert "nothing was changed" in refusal
    assert sides(home.report()) == (7005, 103)


def test_a_cache_file_of_an_earlier_release_keeps_no_forgotten_name(home):
    home.work(delegated=5, typed=3, cwd="/work/zq-secret")
    home.report()
    (home.cache / "ledger-cast").write_text("/work/zq-secret")
    home.run("forget", "--project", "zq-secret", "--yes")
    assert home.own_files_with("zq-secret") == []
