"""Real clients, from `make e2e`, which runs these tests with no network but their own loopback."""

import os
import platform
import socket
import subprocess
import sys

import pytest

from tests.e2e.mock_anthropic import MockAnthropic
from tests.e2e.mock_responses import MockResponses
from tests.support import OPUS, ROOT, git

MODULES = ROOT / ".clients" / "node_modules"
ARCH = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
CLIENTS = {
    "claude": MODULES / f"@anthropic-ai/claude-code-linux-{ARCH}/claude",
    "opencode": MODULES / f"opencode-linux-{ARCH}/bin/opencode",
    **{name: MODULES / ".bin" / name for name in ("codex", "gemini", "copilot")},
}


@pytest.fixture(autouse=True)
def clients(home, monkeypatch):
    """Put our own copies of the clients first on PATH, and refuse to run with a network."""
    routes = subprocess.check_output(["ip", "route"], text=True)
    assert (routes, socket.if_nameindex()[0][1]) == ("", "lo"), "run these with `make e2e`"
    programs = home.path / "bin"
    programs.mkdir()
    for name, program in CLIENTS.items():
        (programs / name).symlink_to(program.resolve(strict=True))
    monkeypatch.setenv("PATH", f"{programs}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setenv("PWD", str(home.project))
    git(home.project, "init")


@pytest.fixture
def claude(home):
    def run(scripts, *options):
        """Run a headless session, and return all that the client sent to the model."""
        with MockAnthropic(
            {name: [[call] for call in calls] for name, calls in scripts.items()}
        ) as mock:
            variables = {
                "ANTHROPIC_BASE_URL": mock.url,
                "ANTHROPIC_API_KEY": "dummy",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            }
            command = ["claude", "-p", "[[script:main]]", "--model", OPUS, *options]
            subprocess.run(
                [
                    *command,
                    "--permission-mode",
                    "default",
                    "--allowedTools",
                    "Write,Edit,Bash,Agent",
                ],
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                check=True,
                timeout=180,
            )
        return str(max(mock.requests, key=lambda request: len(request["messages"]))["messages"])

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
