"""With the logs gone, damage to any of the history's files loses nothing, or says what it may."""

import itertools
import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from delegation.history import journal
from tests.support import ago, lines_by_key, posix_only, sides, write

# Ends as a kill would just after its commit, which is then in the write-ahead log alone.
UPDATE_AND_DIE = """
import os, delegation
from delegation.history.opening import FileStore
FileStore.detach_file = lambda _: os._exit(0)
delegation.report()
"""
PAGE = 4096


def flip_a_bit(content, chance):
    # Most of a database is blank, and damage there would test nothing.
    at = next(at for at in iter(lambda: chance.randrange(len(content)), -1) if content[at])
    return content[:at] + bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :]


def zero_a_page(content, chance):
    used = [at for at in range(0, len(content), PAGE) if any(content[at : at + PAGE])]
    at = chance.choice(used)
    return (content[:at] + bytes(PAGE) + content[at + PAGE :])[: len(content)]


def truncate(content, chance):
    return content[: chance.choice((0, *(chance.randrange(len(content)) for _ in range(5))))]


@pytest.fixture
def sixty_days(home):
    """Some in the backup, some in the journal too, and the last in the write-ahead log."""
    for days, update in ((range(5, 60), home.report), (range(3, 5), home.report), ([2], None)):
        for day in days:
            home.work(delegated=day + 1, typed=2, days_ago=day)
        if update:
            update()
    subprocess.run([sys.executable, "-c", UPDATE_AND_DIE], check=True)
    home.delete_logs()
    return {f"{ago(day):%F}": day + 3 for day in range(2, 60)}


def test_damage_anywhere_loses_and_doubles_nothing(home, sixty_days):
    chance, sound = random.Random(0), shutil.copytree(home.own, home.path / "sound")
    names = ["history.duckdb"] * 4 + ["history.duckdb.wal"] * 3 + ["history.backup"] * 2
    recoveries = 0
    every_file = [*names, *names[2:6], "history.journal", "history.state"]
    for name, spoil in itertools.product(every_file, (flip_a_bit, zero_a_page, truncate)):
        shutil.rmtree(home.own)
        shutil.copytree(sound, home.own)
        file = home.data / name
        file.write_bytes(spoil(file.read_bytes(), chance))
        report = home.report()
        assert lines_by_key(report) == sixty_days, (name, spoil.__name__)
        assert "loss" not in report["scan"] or name == "history.state"
        recoveries += b'"recovery":null' not in (home.data / "history.state").read_bytes()
    assert recoveries > 15


@pytest.mark.parametrize("content", [None, b"", b"junk" * 5000])
def test_a_recovery_is_told_and_the_damaged_file_kept(home, content):
    home.work(delegated=5, typed=3)
    home.report()
    home.delete_logs()
    store = home.data / "history.duckdb"
    store.unlink() if content is None else store.write_bytes(content)
    done = home.run("report")
    assert "62.5%" in done.stdout
    assert "recovered in full" in done.stderr
    kept = [file.read_bytes() for file in home.data.glob("history.duckdb.damaged-*")]
    assert kept == ([] if content is None else [content])
    assert home.run("report").stderr == ""
    assert home.report(metric="tokens")["supervisor_tokens"] > 0


def test_a_loss_is_told_everywhere_until_it_is_seen(home):
    for days in (9, 3, 2, 1):
        home.work(delegated=30, typed=270, days_ago=days)
    home.run("gate", "arm", "--yes")
    home.work(delegated=7, typed=7, days_ago=4)
    home.report()
    home.delete_logs()
    for name in ("history.duckdb", "history.journal"):
        (home.data / name).write_bytes(b"")
    told = f"the days from {ago(4):%F} on may be short"
    assert sides(home.report()) == (120, 1080)
    assert told in home.report()["scan"]["loss"]
    for _ in ("fresh", "stored"):
        assert told in home.run("report").stderr
    assert home.banner().count(told) == 1
    assert told in home.run("doctor", "--json", code=None).stdout
    assert home.verdict() == "warn"
    assert told in home.run("history").stdout
    assert "short" not in home.run("report").stderr + home.banner()
    assert home.verdict() == "deny"


def test_with_the_backup_gone_too_the_logs_fill_in_what_they_can(home):
    gone = home.claude(ago(40))
    write(gone, 100)
    home.work(delegated=5, typed=3)
    home.report()
    gone.path.unlink()
    for name in ("history.duckdb", "history.backup"):
        (home.data / name).write_bytes(b"junk")
    report = home.report()
    assert sides(report) == (5, 3)
    assert "any day" in report["scan"]["loss"]
    assert len(list(home.data.glob("*.damaged-*"))) == 2


@pytest.mark.parametrize("name", ["history.backup", "history.journal"])
def test_a_damaged_backup_is_made_again_before_it_is_needed(home, sixty_days, name):
    (home.data / name).write_bytes(b"junk")
    home.report()
    (home.data / "history.duckdb").unlink()
    assert lines_by_key(home.report()) == sixty_days


def test_the_backup_is_renewed_twice_a_day_and_when_the_journal_is_full(home, monkeypatch):
    def grow():
        write(home.claude(), 3)
        home.report()
        return (home.data / "history.journal").exists()

    assert [grow(), grow(), grow()] == [False, True, True]
    later = time.time() + 12 * 3600
    with monkeypatch.context() as changed:
        changed.setattr(time, "time", lambda: later)
        assert [grow(), grow()] == [False, True]
    monkeypatch.setattr(journal, "MAX_BYTES", 0)
    assert [grow(), grow()] == [False, False]


def test_damage_that_no_report_reads_never_reaches_the_backup(home):
    log = home.claude()
    log.row("assistant", {"id": "msg_seldom_read", "usage": {"output_tokens": 1}})
    for _ in range(20_000):
        log.say("")
    write(log, 3)
    home.report()
    home.delete_logs()
    store = home.data / "history.duckdb"
    before = store.stat()
    store.write_bytes(store.read_bytes().replace(b"seldom", b"SELDOM"))
    os.utime(store, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "recovered in full" in home.json("history")["recovery"]
    assert home.report(metric="tokens")["supervisor_tokens"] > 20_000 * 50


@posix_only
def test_damage_on_a_full_disk_still_gives_the_right_number(home, sixty_days):
    import resource

    (home.data / "history.duckdb").write_bytes(b"")
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    assert lines_by_key(home.json("report", "--all", **full)) == sixty_days
    assert lines_by_key(home.report()) == sixty_days
