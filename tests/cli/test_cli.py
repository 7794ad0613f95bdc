import json
import re
import signal
import subprocess

import click
import psutil
import pytest

from delegation import cli
from delegation.cli.group import COMMANDS, delegation
from delegation.counting import run_flags
from docs.reference import render
from tests.support import COMMAND, ROOT, eventually, posix_only, sides


@pytest.mark.parametrize(
    "arguments",
    [
        "report --days 0",
        "report --since yesterday",
        "report --since 2026-02-02 --until 2026-02-01",
        "report --all --days 3",
        "report --timezone Mars/Olympus",
        "report --by colour",
        "report --project nowhere",
        "report --include nowhere",
        "report --open",
        "check --min 50",
        "gate pause 30",
        "run --idle soon -- true",
        "jobs log ../config",
        "reprot",
    ],
)
def test_a_usage_error_is_one_line_and_exit_2(home, arguments):
    done = home.run(*arguments.split(), code=2)
    assert done.stdout == ""
    assert len(done.stderr.splitlines()) == 1


def test_extreme_windows_are_just_windows(home):
    home.work(delegated=1, typed=1)
    assert home.json("report", "--days", 10**12)["rate"] == 0.5
    assert home.json("report", "--since", "0001-01-01", "--until", "9999-12-31")["rate"] == 0.5


def test_explain_says_what_counts_and_what_does_not(home):
    command = "cat > a.py <<E\n1\n2\nE\necho x > /tmp/b.md\ngit commit -F - <<E\nFix\nE\n"
    assert home.run("explain", "--cwd", "/repo", input=command).stdout.splitlines() == [
        "2 lines counted.",
        "Counts:",
        "      2  shell-file: heredoc -> /repo/a.py (typed text that reaches a file)",
        "Does not count:",
        "      1  echo -> /tmp/b.md (prose in a temporary folder)",
        "      1  heredoc (it feeds `git`, as a message or data)",
    ]
    assert home.json("explain", "touch ran; echo x > ran.py")["lines"] == 1
    assert not list(home.project.iterdir())


def test_help_lists_every_command_and_completion_works(home, monkeypatch):
    shown = home.run("--help").stdout
    sections = [part.splitlines() for part in shown.split("\n\n")[3:]]
    listed = {title: re.findall(r"^  (\w+)", "\n".join(rows), re.M) for title, *rows in sections}
    assert list(listed) == ["Measuring:", "The gate:", "Delegating:", "Upkeep:"]
    assert list(listed.values()) == [list(names) for names in COMMANDS.values()]
    assert "_DELEGATION_COMPLETE=zsh_complete" in home.run("completion", "zsh").stdout
    monkeypatch.setenv("_DELEGATION_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "delegation report --by pro")
    monkeypatch.setenv("COMP_CWORD", "3")
    assert home.run().stdout == "plain,project\n"
    monkeypatch.setenv("COMP_WORDS", "delegation gate pa")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert home.run().stdout == "plain,pause\n"


@pytest.mark.parametrize("group", [delegation, delegation.get_command(None, "gate")])
def test_the_table_of_commands_says_what_each_says_of_itself(group):
    commands = {name: group.get_command(click.Context(group), name) for name in group.summaries}
    assert {name: c.get_short_help_str(100) for name, c in commands.items()} == group.summaries
    assert group.commands.keys() <= group.summaries.keys()


def test_the_log_reader_knows_the_flags_that_run_has():
    options = [o for o in delegation.get_command(None, "run").params if isinstance(o, click.Option)]
    assert {o.opts[0] for o in options if not o.is_flag} == set(run_flags.TAKE_A_VALUE)
    assert {o.opts[0] for o in options} >= set(run_flags.ISOLATING)


def test_a_stored_report_on_a_relative_project_is_not_used_in_another_folder(home):
    (other := home.project.with_name("other")).mkdir()
    home.work(delegated=30, typed=10)
    home.work(delegated=7, typed=5, cwd=other)
    assert sides(home.json("report", "--project", ".")) == (30, 10)
    assert sides(home.json("report", "--project", ".", cwd=other)) == (7, 5)


def test_a_long_sql_table_says_how_many_rows_it_leaves_out(home):
    query = "FROM range(520)"
    assert "and 20 more rows" in home.run("sql", query).stdout
    assert len(home.json("sql", query)) == 520


@pytest.mark.parametrize("debug", ["", "1"])
def test_a_bug_is_one_line_unless_debugging(monkeypatch, capsys, debug):
    monkeypatch.setenv("DELEGATION_DEBUG", debug)
    monkeypatch.setattr("delegation.queries.report.build", lambda *_: [][0])
    assert cli.main(["report"]) == 1
    *trace, line = capsys.readouterr().err.splitlines()
    assert line.startswith("delegation: a fault of ours (IndexError at test_cli.py:")
    assert trace[:1] == (["Traceback (most recent call last):"] if debug else [])


@posix_only
def test_ctrl_c_in_a_query_is_one_line():
    endless = [*COMMAND, "sql", "SELECT sum(hash(range)) FROM range(1000000000000)"]
    with subprocess.Popen(endless, stderr=subprocess.PIPE, text=True) as query:
        eventually(lambda: psutil.Process(query.pid).cpu_times().user > 2)
        query.send_signal(signal.SIGINT)
        assert query.stderr.read() == "delegation: stopped; nothing more was done\n"
    assert query.returncode == 130


def test_json_takes_any_number_and_any_name(home):
    query = "SELECT 2::HUGEINT << 100 AS big, 'nan'::DOUBLE AS nan, 'é😀' AS name"
    shown = home.run("sql", query, "--json").stdout
    assert shown.isascii()
    assert json.loads(shown) == [{"big": 2 << 100, "nan": None, "name": "é😀"}]
    assert home.json("sql", "SELECT 'é😀\x7f' AS name") == [{"name": "é😀\x7f"}]
    home.work(delegated=10, typed=300)
    home.report()
    home.verdict("Write", {"file_path": "/\ud83d.py", "content": "\n" * 30}, cwd="/\udc80")
    assert home.json("gate", "log")["events"][0]["path"] == "/\ud83d.py"
    assert "warned" in home.run("gate", "log").stdout


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text("utf-8") == render(), "run `make docs`"
