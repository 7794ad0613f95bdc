"""The watcher, as a real process."""

import json
import os
import random
import shutil
import subprocess
import sys
import threading
import time

import psutil
import pytest

from delegation.cache import snapshot
from delegation.watcher import control
from tests.support import COMMAND, ROOT, eventually, patch, posix_only, sides, write

pytestmark = posix_only


@pytest.fixture(autouse=True)
def stop_afterwards(home):
    yield
    control.stop()


def sees(delegated, typed):
    eventually(
        lambda: (s := snapshot.load()) and sides(s["figures"]["overall"]) == (delegated, typed), 20
    )


def test_it_follows_new_folders_links_moves_and_settings(home, tmp_path):
    home.run("watch", "start", env={**os.environ, "DELEGATION_HOME": "../home/own"})
    sees(0, 0)
    write(home.claude(), 3)
    sees(0, 3)
    log = home.codex()
    patch(log, 5)
    sees(5, 3)
    archived = home.path / ".codex/archived_sessions"
    archived.mkdir()
    log.path = log.path.rename(archived / log.path.name)
    patch(log, 5, "a.lock")
    sees(10, 3)
    linked = home.claude(cwd="/linked")
    linked.path.parent.rmdir()
    (tmp_path / "outside").mkdir()
    linked.path.parent.symlink_to(tmp_path / "outside")
    for total in (4, 5):
        write(linked, 1)
        sees(10, total)
    home.configure("broken")
    eventually(lambda: "cannot refresh" in (home.data / "watcher.log").read_text())
    home.configure('[count]\nexclude = ["*.lock"]')
    sees(5, 5)
    assert home.run("statusline").stdout == "delegation 50.0%\n"


def test_constant_appends_do_not_starve_it_and_kills_lose_nothing(home):
    log, stop, chance = home.claude(), threading.Event(), random.Random(3)

    def append():
        while not stop.wait(0.005):
            write(log, 2)

    writer = threading.Thread(target=append)
    writer.start()
    try:
        for _ in range(5):
            began = time.time()
            control.start()
            eventually(lambda began=began: (s := snapshot.load()) and s["taken_at"] > began)
            time.sleep(chance.uniform(0, 0.5))
            psutil.Process(control.status().pid).kill()
            eventually(lambda: not control.status())
    finally:
        stop.set()
        writer.join()
    control.start()
    sees(*sides(home.cold_report()))
    assert sides(home.json("report")) == sides(home.cold_report())


def test_one_instance_and_never_a_signal_to_a_stranger(home):
    home.run("watch", "status", code=1)
    home.run("watch", "start")
    assert "already running" in home.run("watch", "start").stdout
    assert "already running" in home.run("watch", code=1).stderr
    status = json.loads((home.data / "watcher.json").read_text())
    home.run("watch", "stop")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        (home.data / "watcher.json").write_text(json.dumps({**status, "pid": stranger.pid}))
        assert "not running" in home.run("watch", "stop").stdout
        assert stranger.poll() is None
    assert "Started" in home.run("watch", "start").stdout


def test_in_a_pipe_it_prints_plain_lines(home):
    home.work(delegated=3, typed=1)
    with subprocess.Popen([*COMMAND, "watch"], stdout=subprocess.PIPE, text=True) as watcher:
        assert "watching" in watcher.stdout.readline()
        assert "delegation rate 75.0%" in watcher.stdout.readline()
        watcher.terminate()
        assert "stopped" in watcher.stdout.read()
    assert watcher.returncode == 0


def test_it_polls_when_watches_run_out_and_says_so_once(home):
    # The real limit belongs to the whole machine, so the system's refusal is staged.
    script = """
import errno, runpy
from watchdog.observers.api import BaseObserver
def refuse(*_, **__):
    raise OSError(errno.ENOSPC, "inotify watch limit reached")
BaseObserver.schedule = refuse
runpy.run_module("delegation.watcher", run_name="__main__")
"""
    log = home.claude()
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as watcher:
        for total in (1, 2, 3):
            write(log, 1)
            sees(0, total)
        assert home.json("watch", "status")["mode"] == "polling"
        watcher.terminate()
        assert watcher.stdout.read().count("polling") == 1


def test_reading_a_database_does_not_wake_it(home):
    home.supervise_the_recordings()
    import sqlite3

    home.copy_recorded("opencode-1.19")
    database = sqlite3.connect(home.path / ".local/share/opencode/opencode.db")
    database.executescript("PRAGMA journal_mode = WAL; UPDATE part SET time_updated = time_updated")
    control.start()
    eventually(lambda: snapshot.load() and snapshot.age() > 2)
    assert snapshot.load()["figures"]["last_delegated"] > 0
    database.close()


def test_it_notices_midnight(home):
    # A zone in which the day ends in a few seconds.
    ahead = int(86400 - 5 - time.time() % 86400)
    zone = f"SOON-{ahead // 3600}:{ahead // 60 % 60}:{ahead % 60}"
    home.run("watch", "start", env={**os.environ, "TZ": zone})
    midnight = time.time() + 5
    eventually(lambda: (s := snapshot.load()) and abs(s["fingerprint"]["starts"] - midnight) < 5)


def test_it_starts_again_after_an_upgrade(home, tmp_path):
    package = shutil.copytree(ROOT / "delegation", tmp_path / "site" / "delegation")
    command = [sys.executable, "-m", "delegation.watcher"]
    with subprocess.Popen(command, cwd=package.parent, stdout=subprocess.DEVNULL) as watcher:
        eventually((home.cache / "snapshot").exists)
        with (package / "__init__.py").open("a") as source:
            source.write('__version__ = "99.0"\n')
        eventually(lambda: b"99.0" in (home.cache / "snapshot").read_bytes())
        watcher.terminate()


def test_it_vouches_for_the_snapshot_only_while_it_runs_on_that_set_up(home, monkeypatch):
    for _ in range(1000):
        write(home.claude(), 1)
    home.report()
    assert snapshot.load_if_watched() is None
    home.run("watch", "start")
    assert eventually(snapshot.load_if_watched)["figures"]["overall"]["supervisor_lines"] == 1000
    with monkeypatch.context() as another_shell:
        another_shell.setenv("CLAUDE_CONFIG_DIR", str(home.path / "work"))
        assert snapshot.load_if_watched() is None
    psutil.Process(control.status().pid).kill()
    eventually(lambda: snapshot.load_if_watched() is None, 5)
