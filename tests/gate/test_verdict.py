import pytest

from delegation.agents.adapter import AuthorTraits
from delegation.cache.snapshot import NO_LINES
from delegation.config.settings import DEFAULTS
from delegation.counting.calls import count_call
from delegation.counting.exclusions import Exclusions
from delegation.gate.place import Place
from delegation.gate.roles import role_of
from delegation.gate.session_limits import is_capped, may_warn
from delegation.gate.verdict import DENY, SILENT, WARN, Situation, decide, size_of
from tests.support import HAIKU, OPUS, SONNET, heredoc, text

LOW = {**NO_LINES, "rate": 0.1, "delegate_lines": 100, "supervisor_lines": 900}
PROGRAM = f"python3 <<'EOF'\n{text(30)}"


def verdict(command=None, caller=None, rules=(), rates=(), **situation):
    writes = count_call("Bash", {"command": command or heredoc("a.py", 21)}, "/repo")
    return decide(
        role_of(caller or AuthorTraits("claude", OPUS), rules),
        size_of(writes, Exclusions(["*.lock"]), "/repo", "/repo", Place("/repo").is_delegable),
        {**LOW, **dict(rates)},
        DEFAULTS["gate"],
        Situation(**{"armed": True, **situation}),
    )[0]


CASES = {
    "a large call at a low rate": (DENY, {}),
    "a subagent of the top tier": (DENY, {"caller": AuthorTraits("claude", OPUS, True)}),
    "a script with no extension": (DENY, {"command": heredoc("bin/deploy", 30)}),
    "a program that writes": (DENY, {"command": PROGRAM + "open('a', 'w')\nEOF"}),
    "a write beside a delegation": (DENY, {"command": heredoc("a.py", 30) + "\ncodex exec x"}),
    "a headless model that a rule makes a supervisor": (
        DENY,
        {
            "caller": AuthorTraits("claude", SONNET, False, "sdk-cli"),
            "rules": [{"model": "sonnet", "role": "supervisor"}],
        },
    ),
    "today is good but small": (DENY, {"rates": {"today_rate": 1.0, "today_lines": 199}}),
    "a delegate": (SILENT, {"caller": AuthorTraits("claude", HAIKU, True)}),
    "a cheaper main thread": (DENY, {"caller": AuthorTraits("claude", SONNET)}),
    "a headless delegate's subagent": (
        SILENT,
        {"caller": AuthorTraits("claude", OPUS, True, "sdk-cli", main_model=HAIKU)},
    ),
    "a caller that a rule makes a delegate": (SILENT, {"rules": [{"role": "delegate"}]}),
    "prose": (SILENT, {"command": heredoc("docs/guide.md", 300)}),
    "an excluded file": (SILENT, {"command": heredoc("uv.lock", 300)}),
    "a brief": (SILENT, {"command": f"codex exec - <<'EOF'\n{text(300)}EOF"}),
    "a file from mktemp": (SILENT, {"command": "f=$(mktemp)\n" + heredoc("$f", 300)}),
    "exactly small_lines": (SILENT, {"command": heredoc("a.py", 20)}),
    "under min_lines": (SILENT, {"rates": {"delegate_lines": 19, "supervisor_lines": 180}}),
    "no delegate has ever written": (SILENT, {"ever_delegated": False}),
    "exactly warn_below": (SILENT, {"rates": {"rate": 0.5}}),
    "paused": (SILENT, {"paused": True}),
    "exactly block_below": (WARN, {"rates": {"rate": 0.25}}),
    "not armed": (WARN, {"armed": False}),
    "a Git hook": (WARN, {"command": heredoc(".git/hooks/pre-push", 30)}),
    "a file in the home folder": (WARN, {"command": heredoc("~/.zshrc", 30)}),
    "a file that is named only at run time": (WARN, {"command": heredoc("$OUT/a.py", 30)}),
    "a program with no visible write": (WARN, {"command": PROGRAM + "EOF"}),
    "code in a temporary folder": (WARN, {"command": heredoc("/tmp/try.py", 300)}),
    "a merge": (WARN, {"merging": True}),
    "mended today": (WARN, {"rates": {"today_rate": 0.5, "today_lines": 200}}),
    "after max_denials": (WARN, {"capped": True}),
    "an obstacle": (WARN, {"obstacle": "the quota is used up"}),
}


@pytest.mark.parametrize("name", CASES)
def test_verdict(name):
    expected, differences = CASES[name]
    assert verdict(**differences) == expected


def test_the_cap_lasts_an_hour_and_then_counts_afresh():
    assert not is_capped([1, 2], 3, now=3)
    assert is_capped([1, 2, 3], 3, now=3602)
    assert not is_capped([1, 2, 3], 3, now=3603)
    assert not is_capped([1, 2, 3, 4000], 3, now=4001)
    assert not is_capped([1, 2, 3], 0, now=4)


def test_warnings_are_five_minutes_apart():
    assert [may_warn([1000], now) for now in (1299, 1300)] == [False, True]
