"""The cache saves work, the history outlives the logs, and neither changes a number."""

import os
import shutil
import time
import zlib

import pytest

from delegation.counting.writes import Write
from tests.support import ago, patch, posix_only, sides, write, zstd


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


def test_logs_beyond_the_resumable_ones_stay_read_and_keep_their_flaws(home, monkeypatch):
    monkeypatch.setattr("delegation.cache.positions._RESUMABLE", 1)
    flawed, old, deleted, latest = logs = [home.claude() for _ in range(4)]
    for log in logs:
        write(log, 2)
    with flawed.path.open("a") as file:
        file.write('{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Write"\n')
    for seconds, log in enumerate(logs):
        os.utime(log.path, (time.time() - 9 + seconds,) * 2)
    home.report()

    deleted.path.unlink()
    scan = home.report()["scan"]
    assert (scan["hits"], scan["bytes_read"], scan["bad_lines"]) == (3, 0, 1)
    assert home.json("cache")["logs"] == 3

    write(latest, 3)
    write(old, 5)
    report = home.report()
    scan = report["scan"]
    assert (scan["hits"], scan["appended"], scan["misses"], scan["bad_lines"]) == (1, 1, 1, 1)
    assert sides(report) == (0, 16)


def test_positions_kept_under_another_versions_hash_are_dropped(home, monkeypatch):
    write(home.claude(), 2)
    with monkeypatch.context() as older:
        older.setattr("stringzilla.__version__", "0")
        older.setattr("stringzilla.hash", zlib.crc32)
        home.report()
    assert sides(home.report()) == (0, 2)
    assert home.json("cache")["logs"] == 1


def test_archiving_and_compressing_leave_totals_unchanged(home):
    home.supervise()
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
    assert sides(report) == (0, 6)
    assert report["scan"]["files"] == 1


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
    monkeypatch.setattr("delegation.cache.positions.COUNTING_VERSION", 99)
    monkeypatch.setattr("delegation.agents.collector.COUNTING_VERSION", 99)
    monkeypatch.setattr("delegation.agents.collector.count_call", lambda *_: [])
    assert sides(home.report()) == (0, 4)


@pytest.mark.parametrize("lines", [0, 2])
@pytest.mark.parametrize("change", ["archived", "compressed"])
def test_a_new_counting_version_wins_after_a_log_has_moved(home, monkeypatch, change, lines):
    write(home.claude(), 0)
    log = home.codex()
    patch(log, 5)
    home.report()
    if change == "archived":
        (archive := home.path / ".codex/sessions/zz").mkdir()
        log.path.rename(archive / log.path.name)
    else:
        log.path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(log.path.read_bytes()))
        log.path.unlink()
    for module in ("cache.positions", "agents.collector", "history.store"):
        monkeypatch.setattr(f"delegation.{module}.COUNTING_VERSION", 99)
    counted = {"apply_patch": [Write("patch", lines)] if lines else [], "Write": []}
    monkeypatch.setattr("delegation.agents.collector.count_call", lambda tool, *_: counted[tool])
    assert sides(home.report()) == (lines, 0)
