"""What the terminal shows of histories that are long, lopsided or oddly named."""

import pytest

from delegation.phrases import printable
from tests.support import ago, git, patch, text, write


def test_a_file_typed_in_many_small_edits_is_listed(home):
    write(log := home.claude(), 50, "large.py")
    for _ in range(30):
        write(log, 3, "nibbled.py")
    first = home.json("top", "-n", "1")
    assert (first["writes"][0]["lines"], first["files"][0]["lines"]) == (50, 90)
    assert "nibbled.py" in home.run("top", "-n", "1").stdout


@pytest.mark.parametrize(
    ("prepare", "step"),
    [
        (lambda home: write(home.claude(), 9), "No delegate did any of this work"),
        (lambda home: patch(home.codex(), 9), "No supervisor's logs cover this work"),
        (lambda home: patch(home.codex(None, None, "cli", "codex-tui"), 9), "A person drove all"),
        (lambda home: home.supervise(), "1 log read, with no write that counts"),
    ],
)
def test_a_missing_side_comes_with_its_cause_and_a_next_step(home, prepare, step):
    prepare(home)
    shown = " ".join(home.run("report", "--all").stdout.split())
    assert step in shown
    assert "--all" not in shown


@pytest.mark.parametrize(("days", "period"), [(20, "Day"), (100, "Week"), (300, "Month")])
def test_months_of_history_go_by_weeks_or_months(home, days, period):
    for back in range(0, days, days // 10):
        home.work(delegated=9, typed=9, days_ago=back)
    for command in ("report", "compare", "savings"):
        assert f"\n{period}  " in home.run(command, "--all").stdout
    assert home.json("report", "--all")["by"] == "day"


def test_sessions_have_their_project_and_date(home):
    write(log := home.claude(ago(2)), 9)
    (row,) = (
        row for row in home.run("report", "--by", "session").stdout.splitlines() if "  app  " in row
    )
    assert log.session[-12:] in row
    assert str(ago(2).date()) in row


def test_references_are_plain_and_are_not_judged(home):
    git(home.project, "init")
    (home.project / "a.py").write_text(text(1))
    git(home.project, "add", ".")
    git(home.project, "commit", "-m", "Add")
    home.work(delegated=990, typed=10)
    shown = home.run("compare").stdout
    assert "over 100%" in shown
    assert "99000" not in shown
    assert "0.0 pts" not in shown
    shown = home.run("report", "--metric", "tokens").stdout
    assert "not judged" in shown
    assert "warn" not in shown


SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.mark.parametrize("name", ["a\u3000b", "\U0001f469\u200d\U0001f4bb", SCOTLAND])
def test_a_name_is_shown_as_typed(name):
    assert printable(f"{name}\u202e\x1b") == f"{name}\\u202e\\x1b"
