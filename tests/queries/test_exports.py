import csv
import json
import os

import duckdb
import pytest

from delegation.ingest.update import UpdateOptions, update
from delegation.queries import exports, gate_history, metric_comparison, report, team, user_sql
from delegation.queries.window import Window, Zone
from tests.support import ago, lines_by_key, patch, sides, write

REMOTE = {"repository_url": "git@example.com:team/shop.git"}


@pytest.fixture
def colleague(home, monkeypatch):
    """Export from another machine, whose clone has another name and which shares one call."""

    def export(path, *options):
        with monkeypatch.context() as there:
            there.setattr("platform.node", lambda: "their-laptop")
            there.setenv("DELEGATION_HOME", str(home.path / "theirs"))
            from delegation import cli

            assert cli.main(["export", "--out", str(path), *options]) == 0

    logs = (
        home.codex(cwd="/Users/kim/clone", git=REMOTE),
        home.claude(ago(1), cwd="/Users/kim/clone"),
    )
    logs[1].at = ago(hours=1)
    logs[1].call("Read", {})
    logs[1].at = ago(1)
    patch(logs[0], 50)
    write(logs[1], 7, call_id="toolu_shared")
    export(home.path / "first.parquet")
    for log in logs:
        log.path.unlink()
    home.supervise()
    patch(home.codex(cwd="/home/me/shop", git=REMOTE), 20)
    write(home.claude(cwd="/home/me/shop"), 7, call_id="toolu_shared")
    return export


@pytest.mark.parametrize("options", [(), ("--anonymize",)])
def test_an_export_joins_local_history_with_shared_calls_once(home, colleague, options):
    folder = home.path / "team [1]"
    folder.mkdir()
    for name in ("a.parquet", "it's again.parquet"):
        colleague(folder / name, *options)
    report = home.json("report", "--by", "project", "--include", *sorted(folder.iterdir()))
    assert sides(report) == (70, 7)
    assert lines_by_key(report) == {"shop": 77}
    assert sorted(lines_by_key(home.report(by="host", include=[str(folder)])).values()) == [20, 57]
    assert sides(home.report()) == (20, 7)


def test_anonymizing_drops_paths_and_names(home, colleague):
    colleague(home.path / "a.parquet", "--anonymize")
    rows = str(duckdb.sql(f"SELECT COLUMNS(*)::VARCHAR FROM '{home.path}/a.parquet'").fetchall())
    assert "toolu_shared" in rows
    assert not any(name in rows for name in ("kim", "clone", "shop", "app.py", "laptop", "example"))


def test_the_three_formats_hold_the_documented_columns(home):
    home.work(delegated=5, typed=3, days_ago=40)
    for form in ("parquet", "csv", "json"):
        home.run("export", "--format", form, "--out", f"out.{form}")
    columns = [
        *("schema_version", "host", "time", "agent", "call_id", "part", "role", "project"),
        *("project_id", "session", "model", "subagent", "channel", "file", "added", "removed"),
        *("lines", "counting_version", "kind", "supervisor_session", "verdict"),
    ]
    assert duckdb.sql("FROM 'out.parquet'").columns == columns
    for rows in (
        json.loads((home.project / "out.json").read_text()),
        list(csv.DictReader((home.project / "out.csv").read_text().splitlines())),
    ):
        assert list(rows[0]) == columns
        assert {row["role"]: int(row["lines"]) for row in rows} == {"delegate": 5, "supervisor": 3}
        assert rows[0]["time"].startswith(f"{ago(40):%F}T")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT 1 AS a", "not an export"),
        ("SELECT * REPLACE (2 AS schema_version) FROM 'good.parquet'", "needs a newer"),
        ("SELECT * EXCLUDE (lines) FROM 'good.parquet'", "no column 'lines'"),
        ("SELECT * EXCLUDE (channel) FROM 'good.parquet'", "no column 'channel'"),
        ("SELECT * REPLACE (-lines AS lines) FROM 'good.parquet'", "negative lines"),
        ("SELECT * REPLACE ('many' AS lines) FROM 'good.parquet'", "no number"),
        ("SELECT * REPLACE ('boss' AS role) FROM 'good.parquet'", "unknown role"),
        ("SELECT * REPLACE (NULL AS call_id) FROM 'good.parquet'", "empty cell"),
        ("SELECT * REPLACE (time + to_years(9000) AS time) FROM 'good.parquet'", "impossible time"),
        (None, "not an export"),
    ],
)
def test_a_wrong_file_is_refused_by_name(home, query, message):
    home.work(delegated=5, typed=3)
    home.run("export", "--out", "good.parquet")
    (home.project / "bad.parquet").write_text("role,lines")
    if query:
        duckdb.sql(f"COPY ({query}) TO 'bad.parquet'")
    for others in ([], ["good.parquet"]):
        error = home.run("report", "--include", "bad.parquet", *others, code=2).stderr
        assert message in error
        assert "bad.parquet" in error


def test_rows_repeated_in_one_file_count_once(home, colleague):
    first = f"FROM '{home.path}/first.parquet'"
    duckdb.sql(f"COPY ({first} UNION ALL {first}) TO 'twice.parquet'")
    assert sides(home.report(include=["twice.parquet"])) == (70, 7)


def test_sql_reads_the_views(home):
    home.work(delegated=6, typed=2)
    assert home.json("sql", "SELECT day, rate FROM days") == [{"day": f"{ago():%F}", "rate": 0.75}]
    query = "SELECT sum(lines) AS n, to_timestamp(0) AS t FROM writes"
    assert home.json("sql", query) == [{"n": 8, "t": "1970-01-01 00:00:00+00"}]
    assert home.run("sql", "SELECT count(*) AS logs FROM log_days", "--csv").stdout == "logs\n2\n"


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM calls",
        "SELECT 1; DROP VIEW writes",
        "COPY writes TO 'leak.csv'",
        "FROM read_text('secret.txt')",
        "SET enable_external_access = true",
        "SELEC",
    ],
)
def test_sql_can_change_and_reach_nothing(home, query):
    home.work(delegated=6, typed=2)
    (home.project / "secret.txt").write_text("x")
    assert len(home.run("sql", query, code=2).stderr.splitlines()) == 1
    assert os.listdir(home.project) == ["secret.txt"]


def test_a_ledger_answers_any_number_of_questions_and_holds_up_no_one(home):
    home.work(delegated=6, typed=2)
    home.run("export", "--out", "own.parquet")
    ledger, window = update(UpdateOptions(usage=True)).ledger, Window(None, None, Zone())
    assert sides(home.json("report")) == (6, 2)
    for _ in range(2):
        with_team = team.select(ledger, window, None, ["own.parquet"])
        own = ledger.select(window)
        assert exports.prepare(ledger, own, anonymize=False, of_usage=False) == 2
        assert [report.build(ledger, asked).sums.totals.rate for asked in (with_team, own)] == [
            0.75
        ] * 2
        assert gate_history.past_usage(ledger).calls == 1
    for _ in range(2):
        assert user_sql.run(ledger, "SELECT rate FROM days", window.zone).rows == [(0.75,)]
        assert metric_comparison.build(ledger, own).metrics["lines"].rate == 0.75
