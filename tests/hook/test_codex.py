"""Codex as the supervisor."""

import json

import pytest

from tests.support import posix_only, text

PATCH = {"command": f"*** Begin Patch\n*** Add File: big.py\n{text(60, '+')}*** End Patch"}
THEIRS = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "lint"}]}]}}


@pytest.fixture
def installed(home, low):
    home.run("install", "--agent", "codex", "--yes")
    home.run("gate", "arm", "--yes")


def session(home, source="vscode", originator="codex-tui", approvals="on-request"):
    log = home.codex(source=source, originator=originator)
    policies = {"approval_policy": approvals, "sandbox_policy": {"type": "workspace-write"}}
    log.row("turn_context", {"model": "gpt-6", **policies})
    return {"transcript_path": str(log.path), "model": "gpt-6"}


def ask(home, event="pre-tool", call=("apply_patch", PATCH), **more):
    reply = home.hook(f"{event} --codex", home.call(*call, **more))
    return reply and reply["hookSpecificOutput"]


def trust(home):
    key = f"{home.path}/.codex/hooks.json:{{}}:0:0".format
    events = ("session_start", "user_prompt_submit", "pre_tool_use")
    tables = (f'[hooks.state."{key(e)}"]\ntrusted_hash = "sha256:{e}"\n' for e in events)
    (home.path / ".codex/config.toml").write_text("".join(tables))


def test_a_persons_codex_is_denied_in_its_own_words(home, installed):
    reply = ask(home, **session(home))
    assert reply["permissionDecision"] == "deny"
    words = reply["permissionDecisionReason"]
    assert reply["additionalContext"] == words
    assert "--model gpt-5.5" in words
    assert "require_escalated" in words
    assert "nothing was written" not in words
    assert "run_in_background" not in words
    assert "armed, and blocking" in ask(home, "session-start", **session(home))["additionalContext"]


@pytest.mark.parametrize("difference", [{"approvals": "never"}, {"model": "gpt-5.5"}])
def test_it_is_only_warned_where_it_could_not_delegate(home, installed, difference):
    payload = {**session(home, approvals=difference.get("approvals", "on-request")), **difference}
    assert "It goes through" in ask(home, **payload)["additionalContext"]


def test_its_delegates_and_subagents_hear_nothing(home, installed):
    callers = [session(home, "exec", "codex_exec"), {**session(home), "agent_id": "a"}, {}]
    callers.append(session(home, {"subagent": "review"}))
    for event in ("session-start", "prompt", "pre-tool"):
        assert [ask(home, event, **caller) for caller in callers] == [None] * 4


def test_it_cannot_ask_so_it_may_not_disarm(home, installed):
    reply = ask(home, call=("Bash", {"command": "delegation gate disarm"}), **session(home))
    assert reply["permissionDecision"] == "deny"


def test_the_rule_is_offered_and_uninstall_undoes_it_all(home, low):
    (hooks := home.path / ".codex/hooks.json").write_text(json.dumps(THEIRS))
    home.configure(settings := "[gate]\ndays = 9")
    shown = home.run("install", "--agent", "codex").stdout
    assert "Not added" in shown
    assert "trust" in shown
    assert ask(home, **session(home)) is None
    assert home.settings.exists() is False
    home.run("install", "--agent", "codex", "--yes")
    assert len(home.json("config")["settings"]["roles"]) == 1
    assert (
        json.loads(hooks.read_text())["hooks"]["PreToolUse"][0] == THEIRS["hooks"]["PreToolUse"][0]
    )
    assert not (home.path / ".codex/config.toml").exists()
    home.run("uninstall")
    assert json.loads(hooks.read_text()) == THEIRS
    assert (home.own / "config.toml").read_text() == settings


@posix_only
def test_doctor_notices_hooks_that_are_not_trusted_or_have_changed(home, installed):
    def hooks():
        checks = home.json("doctor", code=None)["checks"]
        return [check["status"] for check in checks if check["name"] == "hooks"]

    assert hooks() == ["fail"]
    assert home.json("gate", "status")["verdict"] == "silent"
    trust(home)
    assert hooks() == ["pass"]
    assert home.json("gate", "status")["verdict"] == "deny"
    file = home.path / ".codex/hooks.json"
    file.write_text(file.read_text().replace("/bin/python", "/old/python"))
    home.run("install", "--agent", "codex")
    assert hooks() == ["fail"]
