import hashlib
import json

import pytest

from bench import pairings
from bench.commands import compose
from delegation.counting import COUNTING_VERSION, shell
from delegation.counting.calls import WRITING_TOOLS
from tests.support import ROOT, ago, git, patch, text, write

# Delegate and other side, for each metric. An entry is never edited: a change in any number
# needs a new counting version, its entry here, and its reason in the changelog.
GOLDEN = json.loads((ROOT / "fixtures/golden.json").read_text())
SEALS = {"1": "f2185338574a8cfb", "2": "6279e1c332e473f1"}
COUNTER_SEALS = {1: "1e240cb8d3cc289b", 2: "8f81f5a4eb0a27e3"}
SETS = ("claude-2.1.358-core", "claude-1.0-resume", "codex-0.177-codemode", "codex-0.110-lineage")


def test_each_metric_is_frozen_for_this_counting_version(home):
    home.supervise_the_recordings()
    for name in (*SETS, "gemini-0.72", "copilot-1.0.102", "opencode-2.2"):
        home.copy_recorded(name)
    git(home.project, "init")
    (home.project / "a.py").write_text(text(40))
    git(home.project, "add", ".")
    git(home.project, "commit", "-m", "Add")
    home.work(delegated=50, typed=0)
    metrics = home.json("compare", "--all")["metrics"]
    measured = {
        name: [m["delegate"], m.get("supervisor", m.get("committed"))]
        for name, m in metrics.items()
    }
    assert measured == GOLDEN[str(COUNTING_VERSION)]


def test_the_counter_is_frozen_for_this_counting_version():
    """The commands come from the counter's own tables, so an addition to those shows too."""
    known = list(pairings.known_commands())
    commands = [
        *known,
        *pairings.pairs(["echo a"], known, ["{} | {}"]),
        *(compose(seed)[0] for seed in range(200)),
    ]
    counts = [(command, shell.count(command, "/repo")) for command in commands]
    cmdlets = pairings.pairs(pairings.POWERSHELL, pairings.POWERSHELL, ["{} | {}"])
    counts += [(command, shell.count(command, "/repo", "powershell")) for command in cmdlets]
    digest = hashlib.sha256(repr((counts, sorted(WRITING_TOOLS))).encode()).hexdigest()[:16]
    assert digest == COUNTER_SEALS[COUNTING_VERSION], "a count changed: raise COUNTING_VERSION"


def test_every_counting_version_is_sealed_and_explained():
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    assert {
        v: hashlib.sha256(json.dumps(g).encode()).hexdigest()[:16] for v, g in GOLDEN.items()
    } == SEALS
    for version in GOLDEN:
        assert f"Counting version {version}:" in changelog


@pytest.mark.parametrize(
    ("name", "served"),
    [
        ("codex-0.60", 3596),
        ("codex-0.110-lineage", 1736),
        ("codex-0.142-lineage", 1736),
        ("codex-0.142-lineage-migrated", 1736),
        ("codex-0.177-lineage", 1736),
        ("codex-0.177-revert", 945),
        ("codex-0.177-codemode", 4541),
    ],
)
def test_codex_tokens_equal_what_the_mock_served(home, name, served):
    home.supervise_the_recordings()
    home.copy_recorded(name)
    assert home.report(metric="tokens")["delegate_tokens"] == served


def test_a_reply_counts_once_at_its_final_size_and_outlasts_its_log(home):
    log = home.claude()
    for tokens in (1, 70):
        log.row(
            "assistant", {"id": "msg_a", "model": log.model, "usage": {"output_tokens": tokens}}
        )
    home.claude().row("assistant", {"id": "msg_a", "usage": {"output_tokens": 70}})
    home.report()
    home.run("cache", "clear")
    log.say("More.", tokens=5)
    home.report()
    home.delete_logs()
    assert home.report(metric="tokens")["supervisor_tokens"] == 75


def test_landed_is_unclipped_and_keeps_to_the_window(home):
    git(home.project, "init")
    for days, lines in ((30, 500), (1, 40)):
        (home.project / f"{days}.py").write_text(text(lines))
        git(home.project, "add", ".")
        git(home.project, "commit", "-m", "Add", GIT_COMMITTER_DATE=f"{ago(days):%FT%T}Z")
    write(home.claude(ago(1)), 100)
    patch(home.codex(ago(1)), 100)
    patch(home.codex(ago(1), cwd="/not/on/this/disk"), 200)
    comparison = home.json("compare")
    assert (
        comparison["metrics"]["landed"]["rate"],
        comparison["metrics"]["landed"]["divergence"],
    ) == (2.5, 1.75)
    assert comparison["days"][0]["rates"]["landed"] == 2.5
    assert "landed" in home.run("report", "--metric", "landed", code=2).stderr
