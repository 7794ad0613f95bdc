"""The real delegates, under `delegation run`."""

import os
import subprocess

import pytest

from delegation.jobs import records
from tests.e2e import other_clients
from tests.e2e.conftest import claude_mock, heard_by
from tests.e2e.mock_responses import custom_tool_call, function_call
from tests.support import COMMAND, eventually, lines_by_key, text

pytestmark = pytest.mark.e2e

PATCH = f"*** Begin Patch\n*** Add File: made.py\n{text(12, '+')}*** End Patch"
CODEX = ["codex", "exec", "-s", "workspace-write", "[script:work]"]


def test_codex_hangs_on_an_open_pipe_and_finishes_under_run(home, codex):
    codex.load({"work": [custom_tool_call("call_work", "apply_patch", PATCH)]})
    with subprocess.Popen(CODEX, stdin=subprocess.PIPE) as hung:
        eventually(lambda: [stray["pid"] for stray in home.json("jobs")["strays"]] == [hung.pid])
        assert not (home.project / "made.py").exists()
        hung.terminate()
    with subprocess.Popen(
        [*COMMAND, "run", "--", *CODEX], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as run:
        assert "Wrote 12 lines in 1 file." in run.stdout.read()
        assert run.wait() == 0
    (job,) = home.json("jobs")["jobs"]
    assert list(lines_by_key(home.report(by="session"))) == [job["thread"]]


def test_a_working_codex_is_no_stray(home, codex):
    slow = function_call("call_slow", "exec_command", {"cmd": "sleep 6", "yield_time_ms": 9000})
    codex.load({"work": [slow]})
    with subprocess.Popen(CODEX, stdin=subprocess.DEVNULL) as working:
        eventually(lambda: list(home.path.glob(".codex/sessions/**/*.jsonl")))
        while working.poll() is None:
            assert home.json("jobs")["strays"] == []


def test_a_codex_that_may_not_write_says_so(home, codex):
    codex.load({"work": [custom_tool_call("call_work", "apply_patch", PATCH)]})
    shown = home.run(
        "run", "--", "codex", "exec", "-s", "read-only", "--json", "[script:work]"
    ).stdout
    assert "succeeded but wrote nothing" in shown
    assert "1 patch declined" in shown


@pytest.mark.parametrize("name", ["opencode", "gemini", "copilot"])
def test_other_delegates(home, name):
    home.supervise()
    done = getattr(other_clients, name)(
        [*COMMAND, "run", "--", name], home.project, dict(os.environ)
    )
    assert done.returncode == 0
    assert "Wrote 10 lines in 2 files.\n1 patch declined or failed.\nFiles: " in done.stdout
    report = home.report(by="channel")
    assert report["delegate_lines"] == 10
    assert lines_by_key(report) == other_clients.CHANNELS
    assert home.report(metric="tokens")["delegate_tokens"] >= 250


@pytest.mark.parametrize("name", ["opencode", "gemini", "copilot"])
def test_the_command_that_is_advised_for_each_can_write(home, name, monkeypatch):
    monkeypatch.setenv("GEMINI_MODEL", "gemini-2.5-flash")
    home.supervise()
    work = getattr(other_clients, name)
    work([name], home.project, dict(os.environ))
    (home.project / "cart.py").unlink()
    done = work([*COMMAND, "delegate"], home.project, dict(os.environ))
    assert done.returncode == 0, done.stdout
    assert (home.project / "cart.py").exists() is True, done.stdout


@pytest.mark.parametrize("name", ["opencode", "gemini", "copilot"])
def test_each_goes_on_in_its_own_session(home, repository, name, monkeypatch):
    def run_and_continue(argv, project, environment):
        json_output = ["--format", "json"] if name == "opencode" else []
        first = home.run("run", "--worktree", "--", *argv, *json_output, env=environment)
        second = home.run("jobs", "continue", first.stdout.split()[0], "More", env=environment)
        return [records.read(done.stdout.split()[0]) for done in (first, second)]

    repository.commit()
    monkeypatch.setattr(other_clients, "_run", run_and_continue)
    first, second = getattr(other_clients, name)([name], ".", dict(os.environ))
    assert first.session
    assert second.threads == [first.session]


def test_claude_goes_on_in_its_own_session(home, repository):
    repository.commit()
    with claude_mock({"main": []}) as (mock, environment):
        command = ("claude", "-p", "[[script:main]] First", "--model", "haiku")
        job = home.run("run", "--worktree", "--", *command, env=environment).stdout.split()[0]
        home.run("jobs", "continue", job, "Second", env=environment)
    assert "Second" in heard_by(mock)
    assert heard_by(mock).count("[[script:main]] First") == 1
    assert "Further brief" not in heard_by(mock)
