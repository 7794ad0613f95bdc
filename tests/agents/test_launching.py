import pytest

from delegation.agents.launching import agents_started_by


@pytest.mark.parametrize(
    ("command", "agents"),
    [
        ("codex exec go", {"codex"}),
        ("cat .codex/codex.md && codex exec go", {"codex"}),
        ("ls example; amp -x go", {"amp"}),
        ("npx @anthropic-ai/claude-code@latest -p go", {"claude"}),
        ("cat .claude/settings.json example.py", set()),
    ],
)
def test_a_name_counts_only_where_it_is_run(command, agents):
    assert {name for _, name in agents_started_by(command, "bash")} == agents
