from contextlib import closing
from datetime import date, timedelta

import pytest

from delegation.derived.usage import SLOT_MS
from delegation.errors import UsageError
from delegation.history.database import Database
from delegation.queries.window import Zone
from tests.support import ago, at, git, lines_by_key, patch, posix_only, sides, write


def test_the_documented_json(home):
    write(home.claude(at("2026-03-01T10:00")), 380)
    patch(home.codex(at("2026-03-01T11:00")), 620)
    report = home.json("report", "--all", "--by", "agent")
    assert report.items() >= {
        "schema": 1,
        "metric": "lines",
        "window": {"since": None, "until": None, "timezone": "UTC"},
        "rate": 0.62,
        "delegate_lines": 620,
        "supervisor_lines": 380,
        "independent_lines": 0,
        "unsupervised_lines": 0,
    }.items()  # fmt: skip
    assert [tuple(group.values()) for group in report["groups"]] == [
        ("codex", 1.0, 620, 0, 0, 0),
        ("claude", 0.0, 0, 380, 0, 0),
    ]
    assert report["scan"].keys() >= {
        "files",
        "hits",
        "appended",
        "misses",
        "bytes_read",
        "bad_lines",
    }


def test_seven_days_are_today_and_the_six_before(home):
    for days in (-1, 0, 6, 7):
        write(home.claude(ago(days)), 10 ** abs(days % 4))
    assert home.json("report")["supervisor_lines"] == 101
    assert home.json("report", "--days", "1")["supervisor_lines"] == 1
    day = ago(6).date()
    assert home.json("report", "--since", day, "--until", day)["supervisor_lines"] == 100
    assert home.json("report", "--days", "2", "--until", day)["supervisor_lines"] == 1100


def test_weeks_start_on_monday(home):
    for day in ("2026-05-31", "2026-06-01", "2026-06-07"):
        write(home.claude(at(f"{day}T12:00")), 1)
    assert lines_by_key(home.report(by="week")) == {"2026-05-25": 1, "2026-06-01": 2}
    assert lines_by_key(home.report(by="month")) == {"2026-05": 1, "2026-06": 2}


def test_days_are_local_also_when_they_have_23_or_25_hours(home):
    moments = (
        "03-08T04:59",
        "03-08T05:00",
        "03-09T03:59",
        "03-09T04:00",
        "11-01T04:00",
        "11-02T04:59",
    )
    for moment in moments:
        write(home.claude(at(f"2026-{moment}")), 1)
    expected = {"2026-03-07": 1, "2026-03-08": 2, "2026-03-09": 1, "2026-11-01": 2}
    assert lines_by_key(home.report(timezone="America/New_York")) == expected
    long_day = {"since": date(2026, 11, 1), "until": date(2026, 11, 1)}
    report = home.report(timezone="America/New_York", **long_day)
    assert (report["supervisor_lines"], report["scan"]["bytes_read"]) == (2, 0)


@pytest.mark.parametrize(
    "name", ["UTC", "Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"]
)
def test_every_quarter_of_an_hour_falls_on_its_own_date(name):
    # In these months clocks changed at midnight, by half an hour, and by a whole day.
    zone, first = Zone(name), date(2011, 9, 1)
    days = [first + timedelta(number) for number in range(240) if number % 50 != 7]
    moments = [(ts,) for day in days for ts in range(zone.start(day), zone.end(day), SLOT_MS)]
    with closing(Database()) as database:
        database.define("moments", "ts BIGINT", moments)
        dated = database.rows(f"SELECT ts, {zone.day_sql(days)} FROM moments")
    assert dated == [(ts, zone.day_of(ts)) for (ts,) in moments]


@posix_only
def test_the_zone_comes_from_the_system_unless_it_is_set(home, monkeypatch):
    write(home.claude(at("2026-03-01T18:20")), 1)
    monkeypatch.setenv("TZ", "NPT-5:45")
    assert lines_by_key(home.json("report", "--all")) == {"2026-03-02": 1}
    home.configure('timezone = "Asia/Kolkata"')
    assert lines_by_key(home.json("report", "--all")) == {"2026-03-01": 1}


def test_days_with_no_supervisor_are_not_in_the_rate(home):
    patch(home.codex(ago(3)), 600)
    home.supervise(ago(2))
    patch(home.codex(ago(2)), 100)
    write(home.claude(), 300)
    report = home.report()
    marks = [(day["rate"], day["supervisor_logs"]) for day in report["days"]]
    assert marks == [(None, False), (1.0, True), (0.0, True)]
    assert (report["rate"], report["unsupervised_lines"]) == (0.25, 600)
    coverage = {"since": f"{ago(2):%F}", "days_without": 1}
    assert report["supervisor_logs"] == coverage
    shown = home.run("report").stdout
    assert "600 unsupervised lines" in shown
    assert shown.count("100.0%") == 1


def test_with_no_supervisor_logs_at_all_nothing_reads_100(home):
    patch(home.codex(), 600)
    assert "100" not in home.run("report").stdout


def test_the_median_day_and_an_outsized_file(home):
    for days, (delegated, typed) in enumerate([(9000, 100), (10, 90), (20, 80)]):
        write(home.claude(ago(days)), typed, f"{days}.py", call_id=f"toolu_{days}")
        patch(home.codex(ago(days)), delegated, f"generated{days}.py", call_id=f"call_{days}")
    report = home.report()
    assert report["median_daily_rate"] == 0.2
    assert [(item["role"], item["kind"], item["lines"]) for item in report["dominant"]] == [
        ("delegate", "call", 9000),
        ("delegate", "file", 9000),
        ("supervisor", "call", 100),
        ("supervisor", "file", 100),
    ]
    assert "generated0.py" in home.run("report").stdout


def test_subfolders_and_worktrees_are_one_project(home, tmp_path):
    git(home.project, "init")
    git(home.project, "commit", "--allow-empty", "-m", "Start")
    linked, deleted = tmp_path / "linked", tmp_path / "deleted"
    for worktree in (linked, deleted):
        git(home.project, "worktree", "add", str(worktree))
    write(home.claude(), 1)
    home.report()
    git(home.project, "worktree", "remove", str(deleted))
    write(home.claude(cwd=home.project / "src" / "gone"), 1)
    write(home.claude(cwd=deleted), 1)
    patch(home.codex(cwd=linked), 5)
    assert lines_by_key(home.report(by="project")) == {"app": 8}
    assert sides(home.json("report", "--project", linked)) == (5, 3)
    assert sides(home.json("report", "--project", ".")) == (5, 3)


def test_projects_whose_folders_are_gone(home):
    remote = {"git": {"repository_url": "git@example.com:team/shop.git"}}
    patch(home.codex(cwd="/old/shop", **remote), 1)
    patch(
        home.codex(
            cwd="/u/.codex/worktrees/ab12/shop",
            git={"repository_url": "https://example.com/team/shop"},
        ),
        1,
    )
    for cwd in ("/old/shop/web", "/old/shop/.claude/worktrees/agent-1", "/old/shop.worktrees/fix"):
        write(home.claude(cwd=cwd), 1)
    for cwd in ("/old", "/a/tools", "/b/tools"):
        write(home.claude(cwd=cwd), 1)
    moved = home.claude(cwd="/a/tools")
    moved.say("Changing folder.")
    moved.cwd = "/a/tools/lib"
    write(moved, 1)
    assert lines_by_key(home.report(by="project")) == {
        "shop": 5,
        "a/tools": 2,
        "b/tools": 1,
        "old": 1,
    }
    with pytest.raises(UsageError, match=r"several projects.*a/tools, b/tools"):
        home.report(project="tools")
