import random

import pytest

from tests.support import posix_only, sides


def test_a_stored_answer_is_the_computed_one_and_ends_with_any_change(home, monkeypatch):
    home.work(delegated=3, typed=1)
    first, second = home.json("report"), home.json("report")
    assert {**first, "scan": None} == {**second, "scan": None}
    home.configure('[count]\nexclude = ["*.py"]')
    assert home.json("report")["rate"] is None
    home.configure("")
    assert home.json("report")["rate"] == 0.75
    monkeypatch.setenv("CODEX_HOME", str(home.path / "elsewhere"))
    report = home.json("report")
    assert (report["rate"], report["scan"]["files"]) == (0.75, 1)


@pytest.mark.parametrize("damage", ["delete", "garbage", "truncate", "flip a digit", "a folder"])
def test_damage_to_the_cache_changes_no_number(home, damage):
    home.configure("[gate]\ndays = 7")
    home.work(delegated=31, typed=17)
    home.json("report")
    for file in home.cache.iterdir():
        content = file.read_bytes()
        file.unlink()
        if damage == "a folder":
            file.mkdir()
        elif damage != "delete":
            spoiled = {"garbage": random.Random(1).randbytes(99), "truncate": content[:-20]}
            file.write_bytes(spoiled.get(damage, content.replace(b"31", b"32")))
    assert sides(home.json("report")) == (31, 17)


@posix_only
def test_a_stored_answer_ends_with_a_move_to_a_zone_of_equal_offset(home, monkeypatch):
    for zone in ("Europe/Paris", "Europe/Berlin"):
        monkeypatch.setenv("TZ", zone)
        assert home.json("report")["window"]["timezone"] == zone


def test_stored_text_is_laid_out_again_for_another_width(home, monkeypatch):
    home.work(delegated=300, typed=100)
    wide = home.run("report").stdout
    stored = {file: file.stat().st_mtime_ns for file in home.cache.iterdir()}
    assert home.run("report").stdout == wide
    assert stored == {file: file.stat().st_mtime_ns for file in home.cache.iterdir()}
    monkeypatch.setenv("COLUMNS", "50")
    assert home.run("report").stdout != wide
