"""A bug of ours costs the call that hit it, and is reported as ours."""

import pytest

from delegation import cli
from delegation.agents import collector, foreign_tools, jsonl
from delegation.agents.claude import reader as claude_reader
from tests.support import ago, patch, sides, write


def break_once(monkeypatch, module, name, when=lambda *_: True):
    """With the error that bad input raises too, which must not make it a bad line."""
    sound, broken = getattr(module, name), []

    def faulty(*arguments, **more):
        if when(*arguments) and not broken:
            broken.append(True)
            raise ValueError("SECRET")
        return sound(*arguments, **more)

    monkeypatch.setattr(module, name, faulty)


@pytest.mark.parametrize(
    "name", ["claude-2.1.358-core", "codex-0.142", "gemini-0.72", "copilot-1.0.102", "opencode-2.2"]
)
def test_in_every_reader_it_costs_one_call(home, monkeypatch, name):
    home.supervise_the_recordings()
    home.copy_recorded(name)
    whole, count_call, lost = sum(sides(home.cold_report())), collector.count_call, []

    def is_first_write(*call):
        lost.append(sum(write.lines for write in count_call(*call)))
        return lost[-1] > 0

    break_once(monkeypatch, collector, "count_call", is_first_write)
    report = home.report()
    assert sum(sides(report)) == whole - next(filter(None, lost))
    (fault,) = report["scan"]["faults"]
    assert fault["calls"] == 1
    assert report["scan"]["bad_lines"] == 0
    assert fault["what"].startswith("ValueError at test_our_faults.py:")


@pytest.mark.parametrize("name", ["gemini-0.72", "copilot-1.0.102", "opencode-2.2"])
def test_one_before_the_counter_is_contained_too(home, monkeypatch, name):
    home.supervise_the_recordings()
    home.copy_recorded(name)
    whole = home.cold_report()["delegate_lines"]
    break_once(monkeypatch, foreign_tools, "parse_arguments", lambda value: "a = 1" in str(value))
    report = home.report()
    assert report["delegate_lines"] == whole - 4
    assert len(report["scan"]["faults"]) == 1
    assert report["scan"]["bad_lines"] == 0


def test_the_other_results_in_its_record_still_count(home, monkeypatch):
    log = home.claude()
    ids = [log.request("Write", {"content": "a\n" * lines}) for lines in (1, 2)]
    log.row("user", {"content": [{"type": "tool_result", "tool_use_id": i} for i in ids]})
    break_once(monkeypatch, claude_reader, "_level")
    assert sides(home.report()) == (0, 2)


def test_one_outside_any_call_costs_that_log_until_the_next_read(home, monkeypatch):
    home.work(delegated=5, typed=3)
    advance = jsonl._Pass._advance

    def fail_on_rollouts(reading, taken):
        assert "rollout" not in reading._found.log
        advance(reading, taken)

    with monkeypatch.context() as broken:
        broken.setattr(jsonl._Pass, "_advance", fail_on_rollouts)
        report = home.report()
    assert report["supervisor_lines"] == 3
    assert "a fault of ours (AssertionError" in report["scan"]["unreadable"][0]["reason"]
    assert sides(home.report()) == (5, 3)


@pytest.mark.parametrize(
    ("days_ago", "verdict", "status"), [(1, "warn", "fail"), (9, "deny", "warn")]
)
def test_the_gate_only_warns_while_it_could_matter(home, monkeypatch, days_ago, verdict, status):
    home.work(delegated=30, typed=900, days_ago=1)
    assert cli.main(["gate", "arm", "--yes", "--force"]) == 0
    write(home.claude(ago(days_ago)), 1)
    patch(home.codex(ago(days_ago)), 7)
    break_once(monkeypatch, collector, "count_call", lambda tool, *_: tool == "apply_patch")
    home.report()
    assert home.verdict() == verdict
    shown = home.run("report")
    assert "a fault of ours (ValueError at" in shown.stderr
    assert "1 call that a fault of ours" in shown.stdout
    assert f"{status}  lost calls" in home.run("doctor", code=None).stdout
    assert b"SECRET" not in (home.data / "history.duckdb").read_bytes()
    # As after an upgrade that mends it.
    home.run("cache", "clear")
    assert "faults" not in home.report()["scan"]
    assert home.report()["delegate_lines"] == 37
    assert home.verdict() == "deny"
