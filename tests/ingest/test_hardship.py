"""Kills, crowds, full disks and read-only folders lose and double nothing."""

import json
import os
import random
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from delegation.agents import jsonl
from delegation.cache import snapshot
from delegation.history.lock import history_lock
from tests.support import COMMAND, crowd, eventually, patch, posix_only, sides, write

pytestmark = posix_only

# Root ignores permissions, so this drops to another user once all is imported.
AS_ANOTHER_USER = """
import encodings.utf_8_sig, json, os, pkgutil, sys, duckdb, delegation
from delegation import cli
for module in pkgutil.walk_packages(delegation.__path__, "delegation."):
    if not module.name.endswith("__main__"):
        __import__(module.name)
if os.geteuid() == 0:
    os.setuid(65534)
sys.exit(cli.main(sys.argv[1:]))
"""


@pytest.fixture
def unprivileged(home, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-c", AS_ANOTHER_USER, *arguments, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, cwd="/")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), done.stderr

    if os.geteuid() == 0:
        for folder in (tmp_path, *tmp_path.parents):
            if "pytest" in str(folder):
                folder.chmod(folder.stat().st_mode | 0o011)
        home.own.chmod(0o777)
    return run


def start_report():
    return subprocess.Popen([*COMMAND, "report", "--all", "--json"], stdout=subprocess.PIPE)


def test_twenty_reports_at_once_all_agree(home):
    home.supervise_the_recordings()
    home.copy_recorded("claude-2.1.358-core")
    home.copy_recorded("codex-0.177-codemode")
    with crowd(20) as pool:
        reports = list(pool.map(lambda _: home.json("report", "--all"), range(20)))
    assert set(map(sides, reports)) == {(199, 55)}


def test_kills_at_random_moments_lose_and_double_nothing(home):
    log, chance = home.claude(), random.Random(5)
    began = time.monotonic()
    home.run("report", "--all", env={**os.environ, "DELEGATION_HOME": str(home.path / "timing")})
    whole_run = time.monotonic() - began
    for _ in range(15):
        write(log, 3)
        report = start_report()
        time.sleep(whole_run * chance.uniform(0.5, 1.1))
        report.kill()
        report.communicate()
    assert sides(home.json("report", "--all")) == (0, 45)
    assert not list(home.data.glob("*damaged*"))


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="one core needs no workers")
def test_workers_end_with_a_killed_scan_and_hold_no_lock(home):
    template = home.claude()
    for _ in range(300):
        write(template, 400)
    for number in range(24):
        copy = template.path.read_bytes().replace(b"toolu_", b"toolu_%d_" % number)
        template.path.with_name(f"{number}.jsonl").write_bytes(copy)
    report = start_report()
    scan = psutil.Process(report.pid)
    eventually(lambda: len(scan.children()) > 1)
    workers = scan.children()
    report.kill()
    report.communicate()

    def has_ended(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    eventually(lambda: all(map(has_ended, workers)))
    assert sides(home.json("report", "--all")) == (0, 25 * 300 * 400)


def test_an_unreadable_log_is_named_and_read_once_it_can_be(home, unprivileged):
    write(home.claude(), 3)
    log = home.codex()
    patch(log, 5)
    log.path.chmod(0)
    for _ in range(2):
        report, notes = unprivileged("report")
        assert sides(report) == (0, 3)
        assert f"{log.path}: Permission denied" in notes
    assert "cannot be read" in snapshot.load()["figures"]["obstacle"]
    log.path.chmod(0o644)
    assert sides(unprivileged("report")[0]) == (5, 3)


@pytest.mark.parametrize("folder", ["cache", "data"])
def test_a_read_only_folder_still_gives_the_right_number(home, unprivileged, folder):
    gone = home.claude()
    write(gone, 3)
    unprivileged("report")
    gone.path.unlink()
    patch(home.codex(), 5)
    paths = [*(home.own / folder).iterdir(), home.own / folder]
    for path in paths:
        path.chmod(path.stat().st_mode & 0o555)
    report, notes = unprivileged("report")
    assert sides(report) == (5, 3)
    assert ("cannot be saved" in notes) == (folder == "data")
    for path in paths:
        path.chmod(path.stat().st_mode | 0o200)
    assert sides(unprivileged("report")[0]) == (5, 3)


@pytest.mark.parametrize("has_history", [False, True])
def test_a_disk_that_takes_no_more_still_gives_the_right_number(home, has_history):
    import resource

    write(home.claude(), 3)
    if has_history:
        home.report()
    patch(home.codex(), 5)
    done = home.run(
        "report", "--json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    )
    assert sides(json.loads(done.stdout)) == (5, 3)
    assert "cannot be saved" in done.stderr
    assert sides(home.json("report")) == (5, 3)
    assert not list(home.data.glob("*damaged*"))


@pytest.mark.parametrize("change", ["truncated", "replaced"])
def test_a_log_that_changes_while_it_is_read(home, monkeypatch, change):
    log, other = home.claude(), home.claude()
    for _ in range(100):
        write(log, 200)
        write(other, 201)
    replacement = other.path.read_bytes() if change == "replaced" else b""
    other.path.unlink()
    feed, results_read = jsonl._Pass._feed, []

    def change_after_the_first_rows(reading, rows):
        feed(reading, rows)
        results_read.append(sum(row.type == "user" for row in rows))
        monkeypatch.setattr(jsonl._Pass, "_feed", feed)
        log.path.write_bytes(replacement)

    monkeypatch.setattr(jsonl._Pass, "_feed", change_after_the_first_rows)
    monkeypatch.setattr(jsonl, "_FIRST_BLOCK_BYTES", 20_000)
    home.report()
    write(log, 7)
    from_first_version = home.report()["supervisor_lines"] - home.cold_report()["supervisor_lines"]
    # Python's buffer can hold more of the first version than had been parsed.
    assert from_first_version in range(200 * results_read[0], 200 * 100, 200)
    assert results_read[0] > 0


def test_a_command_that_waits_for_the_history_says_for_whom(home):
    home.work(delegated=5, typed=3)
    with history_lock():
        report = subprocess.Popen(
            [*COMMAND, "report"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        assert f"waiting for process {os.getpid()}, which has" in report.stderr.readline()
    assert "62.5%" in report.communicate()[0]
