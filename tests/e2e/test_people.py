"""The same work is delegated when a program starts the client, but not when a person does."""

import os

import pytest

from tests.e2e import other_clients
from tests.e2e.mock_responses import custom_tool_call
from tests.support import text

pytestmark = pytest.mark.e2e


@pytest.fixture(autouse=True)
def supervisor(home):
    """A delegate's lines count only after a supervisor's call."""
    home.supervise()


def roles(home):
    report = home.report()
    return report["delegate_lines"], report["independent_lines"]


@pytest.mark.parametrize("name", ["opencode2", "gemini", "copilot"])
def test_a_headless_run_is_a_delegate(home, name):
    done = getattr(other_clients, name)([name], home.project, dict(os.environ))
    assert done.returncode == 0, done.stderr
    assert roles(home) == (10, 0)


@pytest.mark.parametrize("name", ["opencode2", "gemini", "copilot"])
def test_a_person_at_the_terminal_is_independent(home, name):
    getattr(other_clients, name)([name], home.project, dict(os.environ), by_person=True)
    assert roles(home) == (0, 10)


def test_a_person_at_codex_is_independent(home, codex, codex_terminal):
    patch = f"*** Begin Patch\n*** Add File: made.py\n{text(12, '+')}*** End Patch"
    codex.load({"work": [custom_tool_call("call_work", "apply_patch", patch)]})
    codex_terminal("[script:work]")
    assert (home.project / "made.py").read_text() == text(12)
    assert roles(home) == (0, 12)
