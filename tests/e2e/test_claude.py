"""The whole loop, through the real Claude Code."""

import subprocess
import uuid
from dataclasses import replace

import pytest

from delegation.config.settings import DEFAULTS
from tests.e2e.mock_anthropic import Call
from tests.e2e.mock_responses import custom_tool_call
from tests.support import ROOT, heredoc, sides, text

pytestmark = pytest.mark.e2e


@pytest.fixture(autouse=True)
def low_rate(home):
    for days in (1, 2, 3):
        home.work(delegated=30, typed=270, days_ago=days)
    home.report()


def large_write(home, name="big.py"):
    return Call("Write", {"file_path": str(home.project / name), "content": text(60)})


def test_the_banner_and_the_warning_reach_the_model(home, claude):
    home.run("install")
    heard = claude({"main": [large_write(home)]})
    assert "Your delegation rate is 10.0%" in heard
    assert "This call hand-types 60 lines" in heard
    assert sides(home.report()) == (90, 870)


def test_denied_calls_leave_nothing_until_real_delegation_lifts_the_rate(home, claude, codex):
    home.run("install")
    home.run("gate", "arm", "--yes")
    heard = claude({"main": [large_write(home), Call("Bash", {"command": heredoc("big.py", 60)})]})
    assert heard.count("Denied; nothing was written") == 2
    assert not (home.project / "big.py").exists()
    assert sides(home.report()) == (90, 810)

    patch = f"*** Begin Patch\n*** Add File: made.py\n{text(900, '+')}*** End Patch"
    codex.load({"work": [custom_tool_call("call_work", "apply_patch", patch)]})
    brief = f"{DEFAULTS['gate']['delegate_command']} <<'EOF'\n[script:work]\n{text(40)}EOF"
    heard = claude({"main": [Call("Bash", {"command": brief}), large_write(home)]})
    assert "Wrote 900 lines in 1 file" in heard
    assert (home.project / "big.py").read_text() == text(60)
    assert sides(home.report()) == (990, 870)
    assert all(event["delegated_after"] == 900 for event in home.json("gate", "log")["events"])
    home.run("doctor")


def test_a_haiku_subagent_still_writes(home, claude):
    home.run("install")
    home.run("gate", "arm", "--yes")
    task = {"description": "Write", "prompt": "[[script:sub]]", "subagent_type": "general-purpose"}
    helper = Call("Agent", {**task, "model": "haiku", "run_in_background": False})
    claude({"main": [helper], "sub": [large_write(home)]})
    assert (home.project / "big.py").exists()
    assert sides(home.report()) == (150, 810)


def test_the_model_cannot_disarm_the_gate_by_itself(home, claude):
    home.run("install")
    home.run("gate", "arm", "--yes")
    heard = claude({"main": [Call("Bash", {"command": "delegation gate disarm"})]})
    assert "yours to decide" in heard
    assert home.json("gate", "status")["armed"]


@pytest.mark.parametrize("also_in_settings", [False, True])
def test_the_plugin_fires_once(home, claude, also_in_settings):
    if also_in_settings:
        home.run("install")
    heard = claude({"main": [large_write(home)]}, "--plugin-dir", str(ROOT))
    assert heard.count("Your delegation rate is") == heard.count("This call hand-types") == 1


@pytest.mark.parametrize("manifest", ["", ".claude-plugin/plugin.json"])
def test_the_plugin_is_valid(manifest):
    subprocess.run(["claude", "plugin", "validate", "--strict", ROOT / manifest], check=True)


def test_each_hand_off_names_the_session_that_asked(home, claude, codex):
    def work(name):
        patch = f"*** Begin Patch\n*** Add File: {name}.py\n{text(len(name), '+')}*** End Patch"
        return [custom_tool_call(f"call_{name}", "apply_patch", patch)]

    codex.load({name: work(name) for name in ("a", "bb", "ccc", "dddd")})
    bare = "codex exec -s workspace-write '[script:{}]' </dev/null".format
    commands = (
        bare("a"),
        f"delegation run -- {bare('bb')}",
        f"{bare('ccc')} & {bare('dddd')}; wait",
    )
    sessions = [str(uuid.uuid4()) for _ in commands]
    for session, command in zip(sessions, commands, strict=True):
        claude({"main": [Call("Bash", {"command": command})]}, "--session-id", session)
    listed = home.json("handoffs")["handoffs"]
    assert {row["lines"]: (row["supervisor_session"], row["how"]) for row in listed} == {
        1: (sessions[0], "command"),
        2: (sessions[1], "run"),
        3: (sessions[2], "command"),
        4: (sessions[2], "command"),
    }


def test_a_provider_that_repeats_ids_loses_no_line(home, claude, codex):
    for session in ("a", "b"):
        writes = [large_write(home, f"{session}{number}.py") for number in range(2)]
        claude({"main": [replace(call, id="Write:0") for call in writes]})
    patches = (f"*** Begin Patch\n*** Add File: {n}\n{text(5, '+')}*** End Patch" for n in "xy")
    codex.load({"work": [custom_tool_call("call_0", "apply_patch", patch) for patch in patches]})
    command = ["codex", "exec", "-s", "workspace-write", "[script:work]"]
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True, timeout=180)
    assert sides(home.report()) == (90 + 10, 810 + 240)


def test_a_monitors_command_is_gated(home, claude):
    home.run("install")
    home.run("gate", "arm", "--yes")
    watch = {"command": heredoc("big.py", 60), "description": "Write", "timeout_ms": 5000}
    assert "Denied; nothing" in claude({"main": [Call("Monitor", watch)]})
