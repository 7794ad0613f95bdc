import os
import random
from itertools import pairwise

import pytest
from rich.cells import cell_len

from delegation.views.terminal import Terminal
from tests.support import COMMAND, posix_only

PATHS = ["src/a/very/long/path/to/the/cart.py", "資料/とても/長い/道のり/表.py", "a.py"]


def table(*arguments, **options):
    terminal = Terminal()
    terminal.table(*arguments, **options)
    return terminal.text().splitlines()


def test_columns_line_up_by_what_a_terminal_draws():
    assert table(["File", ">Lines"], [["表.py", "7"], ["e\u0301.py", "1,200"]]) == [
        "File   Lines",
        "表.py      7",
        "e\u0301.py   1,200",
    ]


def test_a_table_with_no_titles_has_no_header_and_no_spaces_at_the_end():
    assert table(["", ""], [["a", "long"], ["bb", ""]]) == ["a   long", "bb"]
    assert table(["", ""], []) == []


def test_a_path_that_must_shrink_keeps_its_end(monkeypatch):
    monkeypatch.setenv("COLUMNS", "22")
    assert table([">Lines", "File"], [["1,200", path] for path in PATHS], shrink=[1]) == [
        "Lines  File",
        "1,200  ..o/the/cart.py",
        "1,200  ../道のり/表.py",
        "1,200  a.py",
    ]


def test_the_widest_column_shrinks_first_and_no_figure_is_ever_cut(monkeypatch):
    rows = [["x" * 30, "y" * 12, "1,234,567"]]
    monkeypatch.setenv("COLUMNS", "40")
    assert table(["", "", ">"], rows, [0, 1]) == [f"..{'x' * 13}  {'y' * 12}  1,234,567"]
    monkeypatch.setenv("COLUMNS", "5")
    assert table(["", "", ">"], rows, [0, 1]) == ["..xxxxxx  ..yyyyyy  1,234,567"]


@pytest.mark.parametrize("seed", range(20))
def test_a_paragraph_keeps_every_word_whole_and_fills_its_lines(monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setenv("COLUMNS", str(width := chance.randint(20, 60)))
    words = chance.choices(["a", "rate,", "delegation", *PATHS], k=30)
    text, cut = " ".join(words), chance.randint(0, 60)
    terminal = Terminal()
    terminal.paragraph((text[:cut], "bold"), text[cut:], indent=2, hanging=2)
    first, *others = lines = terminal.text().splitlines()
    assert terminal.text().split() == words
    assert first.startswith(f"  {words[0]}")
    assert all(line == f"    {line.strip()}" for line in others)
    room = max(width - 4, *map(cell_len, words))
    assert max(cell_len(line.strip()) for line in lines) <= room
    assert all(cell_len(f"{a.strip()} {b.split()[0]}") > room for a, b in pairwise(lines))


def on_a_terminal(columns=80, **variables):
    import pexpect
    import pyte

    screen = pyte.Screen(columns, 60)
    environment = {**os.environ, "TERM": "xterm", **variables}
    arguments = [*COMMAND[1:], "report"]
    with pexpect.spawn(COMMAND[0], arguments, env=environment, dimensions=(60, columns)) as child:
        pyte.ByteStream(screen).feed(child.read())
    return screen


def look_of_the_rate(screen):
    first = screen.buffer[0][screen.display[0].index("75.0%")]
    return first.fg, first.bold


@posix_only
def test_a_stored_report_follows_the_terminal_and_the_users_wishes(home):
    home.work(delegated=300, typed=100)
    piped = home.run("report").stdout
    assert "\x1b" not in piped
    usual = on_a_terminal()
    assert "".join(usual.display).replace(" ", "") == "".join(piped.split())
    assert look_of_the_rate(usual) == ("green", True)
    assert look_of_the_rate(on_a_terminal(NO_COLOR="1")) == ("default", True)
    assert look_of_the_rate(on_a_terminal(TERM="dumb")) == ("default", False)
    assert "█" * 28 + "░" * 10 + " " in "".join(on_a_terminal(50).display)
    assert "\x1b[1;32m75.0%" in home.run("report", env={**os.environ, "FORCE_COLOR": "1"}).stdout


def test_bars_are_ascii_where_blocks_cannot_be_printed(home):
    home.work(delegated=300, typed=100)
    assert "█" in home.run("report").stdout
    shown = home.run("report", env={**os.environ, "PYTHONIOENCODING": "cp1252"}).stdout
    assert "#" * 45 + "." * 15 in shown
