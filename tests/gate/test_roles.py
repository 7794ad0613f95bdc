import pytest

from delegation.agents.adapter import AuthorTraits
from delegation.gate.roles import role_of
from tests.support import HAIKU, OPUS, SONNET


@pytest.mark.parametrize(
    ("author", "role"),
    [
        (AuthorTraits("claude", HAIKU, launch="cli"), "supervisor"),
        (AuthorTraits("claude", OPUS, launch="sdk-cli"), "supervisor"),
        (AuthorTraits("claude", "", launch="sdk-cli"), "supervisor"),
        (AuthorTraits("claude", SONNET, launch="sdk-cli"), "delegate"),
        (AuthorTraits("claude", "glm-5", launch="sdk-cli"), "delegate"),
        (AuthorTraits("claude", OPUS, True, "sdk-cli", main_model=SONNET), "delegate"),
        (AuthorTraits("claude", SONNET, True), "delegate"),
        (AuthorTraits("claude", SONNET, True, main_model=SONNET), "supervisor"),
        (AuthorTraits("claude", OPUS, True, main_model="claude-fable-5"), "supervisor"),
        (AuthorTraits("codex"), "delegate"),
        (AuthorTraits("codex", launch="mcp"), "delegate"),
        (AuthorTraits("codex", launch="vscode", originator="Claude Code"), "delegate"),
        (AuthorTraits("codex", launch="vscode", originator="Codex Desktop"), "independent"),
        (AuthorTraits("codex", launch="cli", originator="codex_exec"), "independent"),
        (AuthorTraits("gemini"), "delegate"),
        (AuthorTraits("opencode", launch="interactive"), "independent"),
    ],
)
def test_roles(author, role):
    assert role_of(author) == role


def test_the_first_matching_rule_comes_before_the_table():
    rules = [
        {"model": "sonnet", "subagent": False, "role": "independent"},
        {"model": "claude-*", "role": "delegate"},
    ]
    assert role_of(AuthorTraits("claude", SONNET), rules) == "independent"
    assert role_of(AuthorTraits("claude", SONNET, subagent=True), rules) == "delegate"
    assert role_of(AuthorTraits("codex", "gpt-5", launch="cli"), rules) == "independent"
