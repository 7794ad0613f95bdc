import csv
import os
from html.parser import HTMLParser

import pytest

from tests.support import ago, patch, write

HOSTILE = "=1+1<script>alert(1)<\\script>[red]x[\\red]'\"\x1b[2J\x07\u202e`"


@pytest.fixture
def hostile(home):
    log = home.claude(cwd=f"/work/{HOSTILE}", session="s", model=f"claude-{HOSTILE}")
    write(log, 300, f"{HOSTILE}.py", call_id="toolu_a")
    patch(home.codex(cwd=f"/work/{HOSTILE}"), 10)


@pytest.mark.parametrize(
    "command",
    [
        ("report", "--by", "project"),
        ("report", "--by", "model", "--json"),
        ("report", "--project", HOSTILE),
        ("top",),
        ("explain", "--call", "toolu_a"),
        ("check", "--min", "1"),
        ("sql", "SELECT file FROM writes"),
    ],
)
def test_names_do_nothing_on_a_terminal(home, hostile, command):
    shown = home.run(*command, code=None, env={**os.environ, "COLUMNS": "200"}).stdout
    assert "[red]x[" in shown
    assert not set(shown) & set("\x1b\x07\u202e")


def test_names_do_nothing_in_a_spreadsheet(home, hostile):
    for command in (
        ("report", "--by", "project", "--csv"),
        ("export", "--format", "csv", "--out", "-"),
    ):
        cells = [cell for row in csv.reader(home.run(*command).stdout.splitlines()) for cell in row]
        assert any(cell.startswith("'=1+1") for cell in cells)
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_names_do_nothing_in_the_page_which_loads_nothing(home, hostile):
    home.run("report", "--html", "page.html")
    page = Page(home.project / "page.html")
    assert "<script>alert(1)" in page.text
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert not page.attributes & {"src", "href"}
    assert "url(" not in page.text
    for title in (
        "Channels",
        "Projects",
        "Delegates",
        "Files",
        "Sessions",
        "hand-typed",
        "side by side",
    ):
        assert title in page.text


def test_the_page_is_sensible_when_empty_and_over_a_year(home):
    home.run("report", "--html", "page.html")
    assert "No logs were found" in Page(home.project / "page.html").text
    for days in range(0, 365, 20):
        home.work(delegated=30, typed=10, days_ago=days)
    home.run("report", "--all", "--html", "page.html")
    assert "Lines per week" in Page(home.project / "page.html").text


@pytest.mark.parametrize(
    "command", ["report", "report --by file", "report --by session", "compare", "top"]
)
def test_views_fit_80_columns_in_a_pipe(home, monkeypatch, command):
    home.run("demo", "--home", "demo")
    monkeypatch.setenv("DELEGATION_HOME", "demo")
    shown = home.run(*command.split()).stdout
    assert "\x1b" not in shown
    assert 40 < max(map(len, shown.splitlines())) <= 80


def test_an_ascii_terminal_gets_ascii_bars(home):
    home.work(delegated=300, typed=100)
    assert "###..." in home.run("report", env={**os.environ, "PYTHONIOENCODING": "ascii"}).stdout


def test_with_no_logs_it_says_where_it_looked(home):
    shown = home.run("report").stdout
    assert str(home.path / ".claude" / "projects") in shown
    assert "delegation demo" in shown
    assert home.json("report")["rate"] is None


def test_the_demo_reads_no_log_but_its_own(home):
    home.work(delegated=1, typed=1)
    report = home.json("demo")
    assert len(report["days"]) == 7
    assert report["delegate_lines"] == 3537
    assert report["supervisor_lines"] == 2927
    assert not home.data.exists()
    assert "not empty" in home.run("demo", "--home", home.path, code=2).stderr


def test_top_leads_to_the_line_in_the_log(home):
    log = home.claude(ago(1))
    write(log, 5)
    call_id = write(log, 50, "big.py")
    patch(home.codex(), 500)
    first, second = home.json("top")["writes"]
    assert first["call"] == call_id
    assert first["lines"] == 50
    assert first["project"] == "app"
    assert second["lines"] == 5
    traced = home.json("explain", "--call", call_id[:14])
    assert (traced["lines"], traced["call"]["log"], traced["call"]["line"]) == (
        50,
        str(log.path),
        3,
    )
    log.path.unlink()
    assert "no longer holds it" in home.run("explain", "--call", call_id).stdout
    assert "several calls" in home.run("explain", "--call", "toolu", code=2).stderr
