import shutil

import pytest

from tests.support import RELEASED, ago, lines_by_key, sides, write, zstd


def move_to_a_new_machine(home):
    home.run("history", "backup", home.path / "moved")
    shutil.rmtree(home.own)
    return home.path / "moved"


def test_history_shows_the_store_its_span_and_its_backup(home):
    assert "no lines yet" in home.run("history").stdout
    home.work(delegated=5, typed=3, days_ago=40)
    home.work(delegated=5, typed=3)
    kept = home.json("history")
    assert (kept["since"], kept["until"]) == (f"{ago(40):%F}", f"{ago():%F}")
    assert (kept["lines"], kept["sessions"], kept["backed_up"]) == (16, 4, True)
    assert [copy["path"] for copy in kept["backups"]] == [str(home.data / "history.backup")]


def test_restoring_merges_and_doubles_nothing(home):
    home.work(delegated=50, typed=30, days_ago=40)
    home.report()
    home.delete_logs()
    home.work(delegated=5, typed=3, days_ago=1)
    tokens = home.report(metric="tokens")["days"]
    moved = move_to_a_new_machine(home)
    # The logs came along, to another path.
    (home.path / ".codex").rename(home.path / "codex")
    home.own.mkdir()
    home.configure('[logs]\ncodex = ["~/codex"]')
    write(home.claude(), 1)
    for added in (80, 0):
        assert f"{added} lines more" in home.run("history", "restore", moved).stdout
        assert sides(home.report()) == (55, 34)
    assert home.report(metric="tokens")["days"][:2] == tokens


def test_what_was_forgotten_stays_so_and_takes_nothing_else_along(home):
    home.work(delegated=50, typed=30, days_ago=9)
    home.run("history", "backup", home.path / "earlier")
    home.run("forget", "--before", f"{ago(5):%F}", "--yes")
    home.run("history", "restore", home.path / "earlier")
    assert sides(home.report()) == (0, 0)
    moved = move_to_a_new_machine(home)
    write(home.claude(ago(9)), 7)
    home.run("history", "restore", moved)
    assert sides(home.report()) == (0, 7)


def test_a_history_of_the_first_format_can_be_restored(home):
    old = home.path / "old.duckdb"
    old.write_bytes(zstd.decompress((RELEASED / "history.duckdb.zst").read_bytes()))
    before = old.read_bytes()
    home.run("history", "restore", old)
    assert lines_by_key(home.report(by="project")) == {"shop": 660}
    assert old.read_bytes() == before


@pytest.mark.parametrize("spoil", [lambda _: b"", lambda _: b"a,b\n", lambda old: old[:-20_000]])
def test_a_file_that_is_no_whole_history_is_refused(home, spoil):
    home.work(delegated=5, typed=3)
    moved = move_to_a_new_machine(home)
    moved.write_bytes(spoil(moved.read_bytes()))
    assert "nothing was changed" in home.run("history", "restore", moved, code=2).stderr


def test_a_backup_replaces_no_file_unasked(home):
    (theirs := home.path / "notes.txt").write_text("mine")
    assert "--yes" in home.run("history", "backup", theirs, code=1).stderr
    assert theirs.read_text() == "mine"
    home.report()
    ours = home.data / "history.duckdb"
    assert "another name" in home.run("history", "backup", ours, "--yes", code=2).stderr
    assert "no folder" in home.run("history", "backup", home.path / "no/copy", code=2).stderr
