"""Real clients, from `make e2e`, which runs these tests with no network but their own loopback."""

import json
import os
import platform
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.e2e.mock_anthropic import MockAnthropic, content_blocks
from tests.e2e.mock_responses import MockResponses
from tests.e2e.terminal import Terminal
from tests.support import OPUS, ROOT, git

MODULES = ROOT / ".clients" / "node_modules"
ARCH = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
CLIENTS = {
    "claude": MODULES / f"@anthropic-ai/claude-code-linux-{ARCH}/claude",
    "older-claude": MODULES / f"older-claude-{ARCH}/claude",
    "opencode": MODULES / f"opencode-linux-{ARCH}/bin/opencode",
    "opencode2": MODULES / f"@opencode/cli-linux-{ARCH}/bin/opencode",
    **{name: MODULES / ".bin" / name for name in ("codex", "gemini", "copilot", "pnpm")},
    **{name: ROOT / ".clients/python/bin" / name for name in ("uv", "poetry")},
    "mcp-server-filesystem": MODULES / ".bin/mcp-server-filesystem",
}

# What Codex may ask at its start, and the keys that trust everything and keep the model.
CODEX_QUESTIONS = {
    "Trust and continue": "\r",
    "Trust all and continue": "2\r",
    "Use existing model": "2",
}


@pytest.fixture(autouse=True)
def clients(home, monkeypatch):
    """Put our own copies of the clients first on PATH, and refuse to run with a network."""
    routes = subprocess.check_output(["ip", "route"], text=True)
    assert routes == "", "run these with `make e2e`"
    assert socket.if_nameindex()[0][1] == "lo", "run these with `make e2e`"
    programs = home.path / "bin"
    programs.mkdir()
    for name, program in CLIENTS.items():
        (programs / name).symlink_to(program.resolve(strict=True))
    monkeypatch.setenv("PATH", f"{programs}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setenv("PWD", str(home.project))
    git(home.project, "init")


@pytest.fixture
def browser():
    """Opens a file in Chromium, at a width."""
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def show(path, width, **options):
            page = chromium.new_page(viewport={"width": width, "height": 800}, **options)
            page.goto(path.as_uri())
            return page

        yield show
        chromium.close()


@contextmanager
def claude_mock(scripts):
    """A script is a list of calls, or a generator that is given a way to hear the last result."""

    def last_result():
        results = (b for _, b in content_blocks(mock.requests[-1]) if b["type"] == "tool_result")
        return str(list(results)[-1]["content"])

    turns = {
        name: ([call] for call in (script(last_result) if callable(script) else script))
        for name, script in scripts.items()
    }
    with MockAnthropic(turns) as mock:
        variables = {
            "ANTHROPIC_BASE_URL": mock.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        yield mock, {**os.environ, **variables}


def heard_by(mock):
    return str(max(mock.requests, key=lambda request: len(request["messages"]))["messages"])


@pytest.fixture
def claude(home):
    def run(scripts, *options, model=OPUS, tools="Write,Edit,Bash,Agent", program="claude"):
        """Run a headless session, and return all that the client sent to the model."""
        command = [program, "-p", "[[script:main]]", "--model", model, *options]
        command += ["--permission-mode", "default", "--allowedTools", tools]
        with claude_mock(scripts) as (mock, environment):
            subprocess.run(
                command, env=environment, stdin=subprocess.DEVNULL, check=True, timeout=180
            )
        return heard_by(mock)

    return run


@pytest.fixture
def claude_terminal(home):
    def run(scripts, model, is_done):
        """Type a prompt into Claude Code's terminal interface, and leave once `is_done`."""
        answered = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
            "projects": {str(home.project): {"hasTrustDialogAccepted": True}},
        }
        (home.path / ".claude.json").write_text(json.dumps(answered))
        command = ["claude", "--model", model, "--permission-mode", "acceptEdits"]
        with (
            claude_mock(scripts) as (mock, environment),
            Terminal(command, home.project, environment) as terminal,
        ):
            terminal.wait_for("delegation rate")
            terminal.enter("[[script:main]]")
            terminal.wait_until(is_done)
        return heard_by(mock)

    return run


@pytest.fixture
def codex(home, monkeypatch):
    """The mock that the real Codex is set up to talk to."""
    with MockResponses() as mock:
        (home.path / ".codex").mkdir(exist_ok=True)
        (home.path / ".codex/config.toml").write_text(f"""
model = "gpt-5.5"
model_provider = "mock"
approval_policy = "never"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.mock]
name = "mock"
base_url = "{mock.base_url}"
env_key = "MOCK_KEY"
wire_api = "responses"
""")
        monkeypatch.setenv("MOCK_KEY", "dummy")
        yield mock


@pytest.fixture
def codex_terminal(home, codex):
    def turns():
        logs = home.path.glob(".codex/sessions/**/*.jsonl")
        return sum(log.read_bytes().count(b'"type":"task_complete"') for log in logs)

    def run(prompt, *options):
        """Type a prompt into Codex's terminal interface, and return the screen after the turn."""
        before = turns()
        with Terminal(["codex", "--no-daemon", *options], home.project, os.environ) as terminal:
            # The input box shows before the questions do. The footer with the folder comes after.
            while (shown := terminal.wait_for(*CODEX_QUESTIONS, " · /")) in CODEX_QUESTIONS:
                terminal.answer(shown, CODEX_QUESTIONS[shown])
            terminal.enter(prompt)
            asks = "Yes, proceed"
            while terminal.wait_for(asks, "Done.") == asks:
                terminal.answer(asks, "y")
            terminal.wait_until(lambda: turns() > before)
            screen = terminal.screen
            terminal.quit("/quit")
        return screen

    return run
