"""Supervised runs, with real processes."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from delegation import cli
from delegation.jobs import records, stuck_delegates
from delegation.system import processes
from tests.support import COMMAND, ago, eventually, patch, posix_only, text, write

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
        "run", "--", "sh", "-c", "seq 100; sleep 0.2; printf '\\033]0;x\\007' >&2; exit 7", code=7
    ).stdout.splitlines()
    job_id = lines[0]
    assert lines[1:101] == [str(number + 1) for number in range(100)]
    assert lines[-4] == "\\x1b]0;x\\x07"
    assert lines[-3].startswith(f"--- job {job_id} failed after ")
    assert os.stat(lines[-2].removeprefix("Output: ")).st_mode & 0o077 == 0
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
    assert process.returncode == 124
    assert has_ended(tree) is True
    assert statuses(home) == {job_id: status}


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


def test_a_run_whose_runner_died_is_dead_and_the_banner_says_so(home):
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
    assert stuck.returncode == 124
    assert busy.returncode == 0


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
    monkeypatch.setattr(stuck_delegates, "_SECONDS_TO_LOG", 0)
    with subprocess.Popen([codex, "exec"], stdin=subprocess.PIPE):
        assert cli.main(["jobs"]) == 0


# Goes on with the latest session and prints nothing, as `claude -p --continue` does.
SILENT = """
import sys, time
from datetime import UTC, datetime
from pathlib import Path
from delegation.demo.logs import ClaudeLog
session, name, count = sys.argv[1:]
where = (Path.home() / ".claude", str(Path.cwd()), datetime.now(UTC))
log = ClaudeLog(*where, session=session, model="kimi-k3", entrypoint="sdk-cli")
for _ in range(int(count)):
    log.at = datetime.now(UTC)
    log.call("Write", {"file_path": str(Path.cwd() / name), "content": "a\\n"})
    time.sleep(0.4)
"""


def test_a_silent_delegate_behind_a_wrapper_works_on_in_an_old_session(home):
    write(earlier := home.claude(ago(1), model="kimi-k3", entrypoint="sdk-cli"), 500)
    (wrapper := home.path / "cheap").write_text(f'#!/bin/sh\n{sys.executable} "$@"\n')
    wrapper.chmod(0o755)
    shown = home.run("run", "--idle", "3s", wrapper, "-c", SILENT, earlier.session, "a.py", "14")
    assert "Wrote 14 lines in 1 file." in shown.stdout
    assert f"To resume: claude -p --resume {earlier.session}" in shown.stdout


def test_two_runs_that_print_no_id_have_their_own_lines_and_an_overlap_is_named(home):
    first, first_id = start("--", sys.executable, "-c", SILENT, "session-one", "a.py", "12")
    eventually(lambda: list(home.path.glob(".claude/projects/*/*.jsonl")))
    second, _ = start("--", sys.executable, "-c", SILENT, "session-two", "a.py", "15")
    shown = [process.communicate()[0] for process in (first, second)]
    assert "Wrote 12 lines" in shown[0]
    assert "Wrote 15 lines" in shown[1]
    assert f"Run {first_id} wrote a.py at the same time" in shown[1]


def test_two_threads_in_one_run_both_count(home):
    script = '"$0" -c "$1" 1 "" 0; "$0" -c "$1" 3 "" 0'
    assert "Wrote 8 lines" in home.run("run", "sh", "-c", script, sys.executable, DELEGATE).stdout


@pytest.mark.parametrize("form", ["plain", "events"])
def test_the_final_message_is_whole(home, form):
    said = "4 tests FAIL\n" + text(24)
    event = json.dumps({"type": "item.completed", "item": {"type": "agent_message", "text": said}})
    given = said if form == "plain" else f'{event}\n{{"type": "turn.completed"}}\n'
    shown = home.run("run", "sh", "-c", "seq 500 >&2; cat", input=given).stdout
    assert shown.split("\n", 1)[1].startswith(f"{said}--- job")


@pytest.mark.skipif(sys.platform != "linux", reason="only there can orphans be kept in sight")
def test_a_child_with_an_empty_environment_is_ended_and_named(home):
    shown = home.run(
        "run", "sh", "-c", "(env -i setsid /bin/sleep 300 & echo $!); sleep 0.3"
    ).stdout
    pid = int(shown.split()[1])
    assert f"Ended what it left running: sleep (pid {pid})." in shown
    eventually(lambda: not psutil.pid_exists(pid) or has_ended([psutil.Process(pid)]))


def test_a_tmux_server_is_spared_and_named(home):
    tmux = ["tmux", "-S", str(home.path / "t")]
    try:
        assert "Still running: " in home.run("run", *tmux, "new", "-d", "sleep 300").stdout
    finally:
        assert subprocess.run([*tmux, "kill-server"]).returncode == 0


def test_a_closed_terminal_is_in_the_next_banner(home):
    home.work(delegated=10, typed=300)
    process, _ = start("--", "sleep", "300")
    process.send_signal(signal.SIGHUP)
    process.communicate()
    eventually(lambda: "1 interrupted run" in home.banner())


def test_endless_output_is_capped(home):
    job = records.read(home.run("run", "yes", code=124).stdout.split("\n")[0])
    assert os.path.getsize(job.output) < 17 << 20


def test_on_a_full_disk_the_ending_is_still_true(home):
    fill = (
        "import os, resource; resource.prlimit(os.getppid(), resource.RLIMIT_FSIZE, (2000, 2000))"
    )
    script = f"import time; time.sleep(0.5); {fill}; print('x' * 99999)"
    assert " done after " in home.run("run", sys.executable, "-c", script).stdout


def test_a_shifted_start_time_does_not_end_a_run_on_macos(monkeypatch):
    known = processes.identify(os.getpid())
    known.created += 2
    assert processes.find(known) is None
    monkeypatch.setattr(processes, "_START_TOLERANCE", 3600)
    assert processes.find(known).pid == os.getpid()
