"""The cache saves work, the history outlives the logs, and neither changes a number."""

import os
import random
import shutil
import sys

import duckdb
import pytest

from delegation.errors import DelegationError
from delegation.history import schema
from tests.support import ROOT, ago, lines_by_key, patch, posix_only, sides, write

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def test_a_second_report_reads_nothing_and_an_append_reads_about_itself(home):
    log = home.claude()
    for _ in range(200):
        write(log, 30)
    size = log.path.stat().st_size
    assert home.json("report")["scan"]["bytes_read"] == size
    for arguments in (
        ["report"],
        ["report", "--by", "file"],
        ["report", "--timezone", "Asia/Tokyo"],
    ):
        scan = home.json(*arguments)["scan"]
        assert (scan["bytes_read"], scan["hits"], scan["misses"]) == (0, 1, 0)
    write(log, 5)
    report = home.json("report")
    assert (report["supervisor_lines"], report["scan"]["appended"]) == (6005, 1)
    assert report["scan"]["bytes_read"] == log.path.stat().st_size - size + 1024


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


def test_deleting_or_truncating_a_log_loses_no_counted_line(home):
    log, delegate = home.claude(), home.codex()
    write(log, 3)
    write(log, 4)
    patch(delegate, 5)
    assert sides(home.report()) == (5, 7)
    delegate.path.unlink()
    lines = log.path.read_bytes().splitlines(keepends=True)
    for kept in (3, 1, 0):
        log.path.write_bytes(b"".join(lines[:kept]))
        assert sides(home.report()) == (5, 7)
    home.run("cache", "clear")
    assert sides(home.report()) == (5, 7)
    assert home.json("cache")["logs"] == 1


def test_archiving_and_compressing_leave_totals_unchanged(home):
    log = home.codex()
    patch(log, 5)
    home.report()
    archived = home.path / ".codex/archived_sessions" / log.path.name
    archived.parent.mkdir()
    log.path.rename(archived)
    assert sides(home.report()) == (5, 0)
    archived.with_suffix(".jsonl.zst").write_bytes(zstd.compress(archived.read_bytes()))
    assert sides(home.report()) == sides(home.cold_report()) == (5, 0)
    archived.unlink()
    assert sides(home.report()) == sides(home.cold_report()) == (5, 0)


@posix_only
@pytest.mark.parametrize("change", ["grown", "rewritten", "rewritten and grown"])
def test_a_change_that_keeps_the_mtime_is_noticed(home, change):
    log = home.claude()
    log.call("Write", {"file_path": "a.py", "content": "a--b"})
    assert sides(home.json("report")) == (0, 1)
    before = log.path.stat()
    if "rewritten" in change:
        log.path.write_bytes(log.path.read_bytes().replace(b"a--b", b"a\\nb"))
    if "grown" in change:
        write(log, 10)
    os.utime(log.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    expected = {"grown": 11, "rewritten": 2, "rewritten and grown": 12}[change]
    assert sides(home.json("report")) == (0, expected)


def test_a_half_written_line_counts_once_it_is_whole(home):
    log = home.claude()
    write(log, 6)
    whole = log.path.read_bytes()
    for size, lines in ((len(whole) - 30, 0), (len(whole) - 1, 6), (len(whole), 6)):
        with log.path.open("r+b") as file:
            file.write(whole[:size])
            file.truncate()
        report = home.report()
        assert (report["supervisor_lines"], report["scan"]["bad_lines"]) == (lines, 0)


@posix_only
def test_links_and_loops_lead_to_a_log_once(home):
    log = home.claude()
    write(log, 6)
    projects = home.path / ".claude/projects"
    (projects / "loop").symlink_to(projects)
    (projects / "again").symlink_to(log.path.parent)
    (projects / "dangling.jsonl").symlink_to("nowhere")
    os.mkfifo(projects / "pipe.jsonl")
    (home.path / "alias").symlink_to(home.path / ".claude")
    home.configure('[logs]\nclaude = ["~/.claude", "~/alias"]')
    report = home.report()
    assert (sides(report), report["scan"]["files"]) == ((0, 6), 1)


def test_positions_ahead_of_a_restored_store_are_void(home):
    log = home.claude()
    write(log, 3)
    home.report()
    backup = (home.data / "history.duckdb").read_bytes()
    write(log, 4)
    home.json("report")
    (home.data / "history.duckdb").write_bytes(backup)
    assert sides(home.json("report")) == (0, 7)
    shutil.rmtree(home.data)
    assert sides(home.json("report")) == (0, 7)


def test_a_new_counting_version_reads_the_logs_that_are_left(home, monkeypatch):
    kept, gone = home.claude(), home.claude(ago(1))
    write(kept, 3)
    write(gone, 4)
    home.report()
    gone.path.unlink()
    monkeypatch.setattr("delegation.state.positions.COUNTING_VERSION", 99)
    monkeypatch.setattr("delegation.agents.findings.COUNTING_VERSION", 99)
    monkeypatch.setattr("delegation.agents.findings.count_call", lambda *_: [])
    assert sides(home.report()) == (0, 4)


@pytest.mark.parametrize("damage", ["garbage", "empty", "cut short", "blocks overwritten"])
def test_a_corrupt_store_is_set_aside_and_rebuilt(home, damage):
    home.work(delegated=5, typed=3)
    home.report()
    store = home.data / "history.duckdb"
    content = store.read_bytes()
    overwritten = content[:12288] + b"\x55" * (len(content) - 12288)
    spoiled = {"garbage": b"junk" * 5000, "empty": b"", "cut short": content[:20000]}.get(
        damage, overwritten
    )
    store.write_bytes(spoiled)
    done = home.run("report")
    assert "62.5%" in done.stdout
    (kept,) = home.data.glob("history.duckdb.damaged-*")
    assert kept.read_bytes() == spoiled
    assert kept.name in done.stderr


def test_a_newer_or_locked_store_is_left_as_it_is(home):
    home.work(delegated=5, typed=3)
    home.report()
    with duckdb.connect(home.data / "history.duckdb") as database:
        assert "open in another program" in home.run("report", code=1).stderr
        database.execute("UPDATE meta SET format_version = 999")
    assert "newer delegation" in home.run("report", code=1).stderr
    assert not list(home.data.glob("*damaged*"))


@pytest.mark.parametrize("version", range(1, schema.FORMAT_VERSION + 1))
def test_every_released_format_opens_whole(home, version):
    home.data.mkdir()
    released = ROOT / f"fixtures/history-v{version}.duckdb.zst"
    (home.data / "history.duckdb").write_bytes(zstd.decompress(released.read_bytes()))
    assert lines_by_key(home.report(by="agent")) == {"codex": 184, "claude": 67}


def test_a_migration_runs_whole_or_not_at_all(home, monkeypatch):
    home.work(delegated=5, typed=3)
    home.report()
    current = schema.FORMAT_VERSION
    monkeypatch.setattr(schema, "FORMAT_VERSION", current + 1)
    monkeypatch.setitem(schema.MIGRATIONS, current, "DELETE FROM typed; SELECT error('failed')")
    with pytest.raises(duckdb.Error):
        home.report()
    monkeypatch.setitem(schema.MIGRATIONS, current, "UPDATE typed SET added = added * 2")
    assert sides(home.report()) == sides(home.report()) == (10, 6)
    monkeypatch.setattr(schema, "FORMAT_VERSION", current)
    with pytest.raises(DelegationError, match="newer"):
        home.report()


def test_log_days_is_in_the_store_itself(home):
    write(home.claude(ago(1)), 3, call_id="toolu_a")
    fork = home.claude()
    write(fork, 3, call_id="toolu_a")
    write(fork, 4)
    home.report()
    with duckdb.connect(home.data / "history.duckdb", read_only=True) as database:
        assert database.sql("SELECT lines FROM log_days ORDER BY day").fetchall() == [(3,), (4,)]


@posix_only
def test_our_files_are_private_and_hold_no_code(home):
    log = home.claude()
    log.call("Write", {"file_path": "a.py", "content": "SECRET_CODE"})
    log.request("Bash", {"command": "echo SECRET_COMMAND > $(SECRET_TOOL)/b.py"})
    log.say("SECRET_PROMPT")
    patch(home.codex(git={"repository_url": "https://me:SECRET_TOKEN@example.com/a/b.git"}), 1)
    home.run("compare")
    home.run("report")
    for path in (home.data, home.cache, *home.data.rglob("*"), *home.cache.rglob("*")):
        assert path.stat().st_mode & 0o077 == 0, path
        assert path.is_dir() or b"secret" not in path.read_bytes().lower()
    with duckdb.connect(home.data / "history.duckdb", read_only=True) as database:
        stored = [database.sql(f"FROM {table}").fetchall() for table in schema.TABLES]
    assert "example.com/a/b" in str(stored)
    assert "secret" not in str(stored).lower()
