import pytest

from delegation.agents.adapter import Author
from delegation.gate.roles import role_of
from tests.support import HAIKU, OPUS, SONNET


@pytest.mark.parametrize(
    ("author", "role"),
    [
        (Author("claude", HAIKU, launch="cli"), "supervisor"),
        (Author("claude", OPUS, launch="sdk-cli"), "supervisor"),
        (Author("claude", "", launch="sdk-cli"), "supervisor"),
        (Author("claude", SONNET, launch="sdk-cli"), "delegate"),
        (Author("claude", "glm-5", launch="sdk-cli"), "delegate"),
        (Author("claude", OPUS, True, "sdk-cli", main_model=SONNET), "delegate"),
        (Author("claude", SONNET, True), "delegate"),
        (Author("claude", SONNET, True, main_model=SONNET), "supervisor"),
        (Author("claude", OPUS, True, main_model="claude-fable-5"), "supervisor"),
        (Author("codex"), "delegate"),
        (Author("codex", launch="mcp"), "delegate"),
        (Author("codex", launch="vscode", originator="Claude Code"), "delegate"),
        (Author("codex", launch="vscode", originator="Codex Desktop"), "independent"),
        (Author("codex", launch="cli", originator="codex_exec"), "independent"),
        (Author("gemini"), "delegate"),
        (Author("opencode", launch="interactive"), "independent"),
    ],
)
def test_roles(author, role):
    assert role_of(author) == role


def test_the_first_matching_rule_comes_before_the_table():
    rules = [
        {"model": "sonnet", "subagent": False, "role": "independent"},
        {"model": "claude-*", "role": "delegate"},
    ]
    assert role_of(Author("claude", SONNET), rules) == "independent"
    assert role_of(Author("claude", SONNET, subagent=True), rules) == "delegate"
    assert role_of(Author("codex", "gpt-5", launch="cli"), rules) == "independent"
