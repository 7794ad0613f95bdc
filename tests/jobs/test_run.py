"""Supervised runs, with real processes."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from delegation import cli
from delegation.jobs import records, strays
from tests.support import COMMAND, eventually, patch, posix_only

pytestmark = posix_only

# Starts one child that leaves the session and its parent.
TREE = """
import os, subprocess, time
if os.fork() == 0:
    os.setsid()
    print(subprocess.Popen(["sleep", "300"]).pid, flush=True)
    os._exit(0)
os.wait()
print(os.getpid(), flush=True)
time.sleep(300)
"""
# Stands in for Codex: names its thread, then writes only to its log.
DELEGATE = """
import sys, time
from datetime import UTC, datetime
from pathlib import Path
from delegation.demo.logs import CodexLog
log = CodexLog(Path.home() / ".codex", str(Path.cwd()), datetime.now(UTC))
print("session id:", log.session, flush=True)
for _ in range(int(sys.argv[1])):
    time.sleep(0.3)
    log.at = datetime.now(UTC)
    log.patch("*** Add File: a.py\\n+a\\n+b\\n", error=sys.argv[2])
time.sleep(float(sys.argv[3]))
"""


def start(*arguments, **more):
    more.setdefault("stdin", subprocess.DEVNULL)
    process = subprocess.Popen(
        [*COMMAND, "run", *arguments], stdout=subprocess.PIPE, text=True, **more
    )
    return process, process.stdout.readline().strip()


def tree_of(job_id):
    def pids():
        with open(records.read(job_id).output) as output:
            found = output.read().split()
        return len(found) == 2 and [psutil.Process(int(pid)) for pid in found]

    return eventually(pids)


def has_ended(processes):
    try:
        return all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes)
    except psutil.NoSuchProcess:
        return False


def statuses(home):
    return {job["id"]: job["status"] for job in home.json("jobs")["jobs"]}


def test_it_prints_the_id_first_then_a_summary_and_passes_the_exit_code(home):
    lines = home.run(
        "run", "--", "sh", "-c", "seq 100; printf '\\033]0;x\\007' >&2; exit 7", code=7
    ).stdout.splitlines()
    job_id = lines[0]
    assert (lines[1], lines[19], lines[20]) == ("82", "100", "\\x1b]0;x\\x07")
    assert lines[21].startswith(f"--- job {job_id} failed after ")
    assert os.stat(lines[22].removeprefix("Output: ")).st_mode & 0o077 == 0
    assert home.run("jobs", "log", job_id).stdout.startswith("1\n2\n")
    assert statuses(home) == {job_id: "failed"}
    assert "could not be started" in home.run("run", "no-such-program", code=127).stdout


@pytest.mark.parametrize("given", ["<<'E'\nthe brief\nE", "< brief.md", "--stdin"])
def test_a_brief_is_passed_on(home, given):
    (home.project / "brief.md").write_text("the brief\n")
    options = "--stdin brief.md -- cat" if given == "--stdin" else f"-- cat {given}"
    done = subprocess.run(
        ["bash", "-c", f'"$@" run {options}', "bash", *COMMAND], capture_output=True, text=True
    )
    assert done.stdout.splitlines()[1] == "the brief"


def test_a_large_brief_reaches_a_detached_run(home):
    job_id = home.run(
        "run", "--detach", "--stdin", "-", "--", "wc", "-c", input="x" * 3_000_000
    ).stdout.strip()
    assert "3000000" in home.run("jobs", "wait", job_id).stdout


def test_a_silent_pipe_is_never_waited_on_and_that_is_said(home):
    process, _ = start("--", "cat", stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.wait(30) == 0
    assert "open and silent" in process.communicate()[1]


@pytest.mark.parametrize(("limit", "status"), [("--idle", "stalled"), ("--timeout", "failed")])
def test_a_limit_ends_the_whole_tree_with_124(home, limit, status):
    process, job_id = start(limit, "2s", "--", sys.executable, "-c", TREE)
    tree = tree_of(job_id)
    assert limit[2:] in process.communicate()[0]
    assert (process.returncode, has_ended(tree), statuses(home)) == (124, True, {job_id: status})


def test_a_command_that_ignores_the_request_is_killed(home):
    process, job_id = start("--idle", "1s", "--", "sh", "-c", "trap '' TERM; echo $$ $$; sleep 300")
    tree = tree_of(job_id)
    process.communicate()
    assert has_ended(tree)


@pytest.mark.parametrize(
    ("sent", "status"), [("SIGINT", "interrupted"), ("SIGTERM", "interrupted"), ("SIGKILL", "dead")]
)
def test_a_signal_ends_the_tree(home, sent, status):
    process, job_id = start("--", sys.executable, "-c", TREE)
    tree = tree_of(job_id)
    process.send_signal(getattr(signal, sent))
    process.communicate()
    eventually(lambda: has_ended(tree) and statuses(home) == {job_id: status})


def test_only_a_detached_run_outlives_its_caller(home):
    ids = []
    for options in ("", "--detach"):
        script = f'"$@" run {options} -- sleep 300 </dev/null & read _'
        caller = subprocess.Popen(
            ["sh", "-c", script, "sh", *COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        ids.append(caller.stdout.readline().strip())
        caller.communicate("\n")
    assert statuses(home) == {ids[0]: "interrupted", ids[1]: "running"}
    home.run("jobs", "stop", ids[1])
    home.run("jobs", "wait", ids[1], code=130)


def test_a_run_whose_keeper_died_is_dead_and_the_banner_says_so(home):
    home.work(delegated=10, typed=300)
    home.run("gate", "arm", "--yes", "--force")
    job_id = home.run("run", "--detach", "--", sys.executable, "-c", TREE).stdout.strip()
    tree = tree_of(job_id)
    home.report()
    tree[1].parent().kill()
    eventually(lambda: statuses(home) == {job_id: "dead"})
    eventually(lambda: "1 dead run" in home.banner())
    home.run("jobs", "stop", job_id)
    assert has_ended(tree)
    home.run("run", "--", sys.executable, "-c", DELEGATE, "1", "", "0")
    assert home.verdict() == "deny"
    assert "dead run" not in home.banner()


def test_its_own_log_is_progress_and_another_runs_is_not(home):
    busy, _ = start("--idle", "2s", "--", sys.executable, "-c", DELEGATE, "20", "", "0")
    stuck, _ = start("--idle", "2s", "--", sys.executable, "-c", DELEGATE, "1", "", "300")
    patch(home.codex(), 500)
    assert "Wrote 2 lines in 1 file." in stuck.communicate()[0]
    assert "Wrote 40 lines in 1 file." in busy.communicate()[0]
    assert (stuck.returncode, busy.returncode) == (124, 0)


def test_success_with_nothing_written_is_said_plainly(home):
    shown = home.run(
        "run", "--", sys.executable, "-c", DELEGATE, "2", "patch rejected by user", "0"
    ).stdout
    assert "succeeded but wrote nothing" in shown
    assert "2 patches declined" in shown


def test_a_stuck_codex_that_is_not_ours_is_listed(home):
    codex = home.path / "codex"
    codex.write_text("#!/bin/sh\nread _\n")
    codex.chmod(0o755)
    with subprocess.Popen([codex, "exec", "hello"], stdin=subprocess.PIPE) as stray:
        eventually(lambda: stray.pid in [found["pid"] for found in home.json("jobs")["strays"]])
        assert "waiting on standard input" in home.run("jobs").stdout


def test_old_output_is_pruned(home):
    job = records.read(home.run("run", "true").stdout.split()[0])
    job.ended = time.time() - records.KEEP_SECONDS - 1
    job.save()
    assert statuses(home) == {}
    assert os.listdir(home.data / "jobs") == []


@pytest.mark.parametrize("error", [psutil.NoSuchProcess(1), ProcessLookupError(), IndexError()])
@pytest.mark.parametrize("asked", ["cmdline", "environ", "open_files", "net_connections"])
def test_a_process_that_ends_while_it_is_looked_at_is_passed_over(home, monkeypatch, asked, error):
    def vanish(_):
        raise error

    codex = home.path / "codex"
    codex.write_text("#!/bin/sh\nread _\n")
    codex.chmod(0o755)
    monkeypatch.setattr(psutil.Process, asked, vanish)
    monkeypatch.setattr(strays, "_SECONDS_TO_LOG", 0)
    with subprocess.Popen([codex, "exec"], stdin=subprocess.PIPE):
        assert cli.main(["jobs"]) == 0
