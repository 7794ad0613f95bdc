import pytest

from delegation.policy.exclusions import BRIEF, BY_SETTING, NOTES, Exclusions
from delegation.policy.phrases import percent, printable
from delegation.policy.roles import Author, role_of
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


@pytest.mark.parametrize(
    ("path", "cwd", "reason"),
    [
        ("/private/var/folders/x/brief.prompt", "/repo", BRIEF),
        ("/scratch/task", "/repo", BRIEF),
        ("/tmp/fix.py", "/repo", ""),
        ("/tmpfiles/a.md", "/repo", ""),
        ("/tmp/app/README.md", "/private/tmp/app", ""),
        ("/home/me/.claude/projects/x/memory/a.py", "/repo", NOTES),
        ("/repo/.claude/settings.json", "/repo", ""),
        ("/tmp/x/scratchpad/a.py", "/repo", NOTES),
        ("/repo/scratchpad/a.py", "/repo", ""),
        ("/repo/web/yarn.lock", "/repo", BY_SETTING),
        ("/repo/vendor/lib/a.go", "/repo", BY_SETTING),
        ("/vendor/app/a.go", "/vendor/app", ""),
    ],
)
def test_exclusions(path, cwd, reason):
    exclusions = Exclusions(["*.lock", "vendor/**"], tmpdir="/scratch/")
    assert exclusions.judge("write", [path], cwd, cwd) == (path, reason)


def test_a_rate_is_never_rounded_up_to_a_threshold():
    rates = (None, 0, 0.0001, 0.29, 0.49999, 0.99999, 1)
    assert list(map(percent, rates)) == [
        "n/a",
        "0.0%",
        "<0.1%",
        "29.0%",
        "49.9%",
        "99.9%",
        "100.0%",
    ]


def test_controls_are_spelled_out():
    assert printable("é\x1b[2J\n\u202e") == "é\\x1b[2J\\n\\u202e"
