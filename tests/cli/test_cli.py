import pytest

from delegation.cli import COMMANDS
from docs.reference import render
from tests.support import ROOT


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
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)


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
    assert all(f"\n  {name} " in shown for name in COMMANDS)
    assert "_DELEGATION_COMPLETE=zsh_complete" in home.run("completion", "zsh").stdout
    monkeypatch.setenv("_DELEGATION_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "delegation report --by pro")
    monkeypatch.setenv("COMP_CWORD", "3")
    assert home.run().stdout == "plain,project\n"


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text("utf-8") == render(), "run `make docs`"
