"""A model that does literally what a denial says either delegates, or is let through next time."""

import re
import shutil
import subprocess

import pytest

from tests.e2e.conftest import claude_mock
from tests.e2e.mock_anthropic import Call
from tests.e2e.mock_responses import custom_tool_call, function_call
from tests.support import HAIKU, SONNET, ago, sides, text, write

pytestmark = pytest.mark.e2e

BRIEF = "[script:work] [[script:work]]"


def patch_of(name, lines):
    return f"*** Begin Patch\n*** Add File: {name}\n{text(lines, '+')}*** End Patch"


@pytest.fixture(autouse=True)
def delegate(home, codex):
    codex.load({"work": [custom_tool_call("call_work", "apply_patch", patch_of("made.py", 60))]})


def arm(home, *install_options, subagents=None):
    """At 10%, delegated to Codex or to subagents on a model."""
    for days in (1, 2, 3):
        if subagents:
            write(log := home.claude(ago(days)), 270)
            write(home.claude(log.at, session=log.session, subagent=str(days), model=subagents), 30)
        else:
            home.work(delegated=30, typed=270, days_ago=days)
    home.run("install", *install_options)
    home.run("gate", "arm", "--yes")


def following(advice):
    if model := re.search(r'call the Agent tool with .* model "(\w+)"', advice):
        task = {"description": "Write", "prompt": BRIEF, "subagent_type": "general-purpose"}
        yield Call("Agent", {**task, "model": model[1]})
        return
    command = re.search(r"run `(.+?)`", advice)[1]
    if file := re.search(r"write the brief to (\S+) with the Write tool", advice):
        yield Call("Write", {"file_path": file[1], "content": BRIEF})
    else:
        command += f" <<'EOF'\n{BRIEF}\nEOF"
    timeout = int(re.search(r"timeout to (\d+)", advice)[1])
    yield Call("Bash", {"command": command, "run_in_background": True, "timeout": timeout})


class Obedient:
    """Writes, does what a denial says, waits for the end of that, and writes again."""

    def __init__(self, home):
        self._home, self.outcomes = home, []
        made = Call("Write", {"file_path": str(home.project / "made.py"), "content": text(60)})
        self.scripts = {"main": self._main, "work": [made]}

    def _write(self, hear):
        foretold = self._home.json("gate", "status")["verdict"]
        path = self._home.project / f"typed{len(self.outcomes)}.py"
        yield Call("Write", {"file_path": str(path), "content": text(60)})
        self.outcomes.append((foretold, "deny" if "Denied" in hear() else "warn"))
        assert path.exists() == (self.outcomes[-1][1] == "warn")

    def _main(self, hear):
        yield from self._write(hear)
        if "Denied" in hear():
            yield from following(hear())
            for turn in range(100):
                # Other turns of the mock wait while a script does, so this one only looks.
                yield Call("Read", {"file_path": str(self._home.project / "made.py")})
                runs = self._home.json("jobs")["jobs"]
                if runs[0]["ended"] if runs else turn > 12:
                    break
            yield from self._write(hear)

    def result(self):
        """What each write met, which `gate status` must have foretold, and the lines delegated."""
        assert all(foretold == met for foretold, met in self.outcomes), self.outcomes
        return [met for _, met in self.outcomes], sides(self._home.report())[0] - 90


DELEGATED, LIFTED, WARNED = (["deny", "deny"], 60), (["deny", "warn"], 0), (["warn"], 0)


@pytest.mark.parametrize("place", ["repository", "subfolder", "no repository"])
def test_in_any_folder(home, claude, monkeypatch, place):
    if place == "subfolder":
        (folder := home.project / "src").mkdir()
        monkeypatch.chdir(folder)
        monkeypatch.setenv("PWD", str(folder))
    elif place == "no repository":
        shutil.rmtree(home.project / ".git")
    arm(home)
    claude((model := Obedient(home)).scripts)
    assert model.result() == DELEGATED
    assert (home.project / "made.py").exists() is True


@pytest.mark.parametrize(("options", "expected"), [((), WARNED), (("--yes",), DELEGATED)])
def test_in_claudes_sandbox(home, claude, options, expected):
    home.change_settings(sandbox={"enabled": True})
    arm(home, *options)
    claude((model := Obedient(home)).scripts)
    assert model.result() == expected


@pytest.mark.parametrize(("options", "expected"), [((), LIFTED), (("--yes",), DELEGATED)])
def test_headless_with_no_permission_for_the_shell(home, claude, options, expected):
    arm(home, *options)
    claude((model := Obedient(home)).scripts, tools="Write")
    assert model.result() == expected


def test_with_sonnet_subagents_and_no_codex(home, claude):
    (home.path / "bin/codex").unlink()
    arm(home, subagents=SONNET)
    heard = claude((model := Obedient(home)).scripts)
    assert model.result() == DELEGATED
    assert "codex exec" not in heard


def test_a_sonnet_supervisor_with_haiku_subagents(home, claude_terminal):
    arm(home, subagents=HAIKU)
    model = Obedient(home)
    claude_terminal(model.scripts, SONNET, is_done=lambda: len(model.outcomes) == 2)
    assert model.result() == DELEGATED


def test_a_delegate_that_fails_to_log_in(home, claude, monkeypatch):
    monkeypatch.delenv("MOCK_KEY")
    arm(home)
    heard = claude((model := Obedient(home)).scripts)
    assert model.result() == LIFTED
    assert "and wrote nothing" in heard


@pytest.mark.parametrize("subagents", [None, HAIKU])
def test_a_claude_code_that_names_no_model(home, claude, subagents):
    arm(home, subagents=subagents)
    claude((model := Obedient(home)).scripts, program="older-claude")
    assert model.result() == DELEGATED


def test_codexs_terminal_supervising_codex_exec(home, codex, codex_terminal):
    def follow(request):
        (advice,) = (item["output"] for item in request["input"] if "output" in item)
        command = re.search(r"run `(.+?)`", advice)[1] + " <<'EOF'\n[script:work]\nEOF"
        escalation = re.search(r'sandbox_permissions to "(\w+)"', advice)[1]
        fields = {"cmd": command, "sandbox_permissions": escalation, "justification": "Delegate"}
        return function_call("call_ask", "exec_command", {**fields, "yield_time_ms": 30_000})

    for days in (1, 2, 3):
        home.work(delegated=30, typed=270, days_ago=days)
    for log in home.path.glob(".codex/sessions/**/*.jsonl"):
        log.write_text(log.read_text().replace("gpt-5.5", "small-model"))
    config = home.path / ".codex/config.toml"
    config.write_text(config.read_text().replace('"never"', '"on-request"'))
    home.run("install", "--agent", "codex", "--yes")
    home.run("gate", "arm", "--yes")
    assert home.json("gate", "status")["verdict"] == "silent"
    shell = function_call("call_work", "exec_command", {"cmd": f"cat > made.py <<'E'\n{text(60)}E"})
    typed = custom_tool_call("call_typed", "apply_patch", patch_of("typed.py", 60))
    codex.load({"boss": [typed, follow], "work": [shell]})
    assert "delegation denied a call" in codex_terminal("[script:boss]", "-s", "workspace-write")
    assert sorted(path.name for path in home.project.glob("*.py")) == ["made.py"]
    assert sides(home.report()) == (150, 810)
    assert home.json("gate", "status")["verdict"] == "deny"
    (handoff,) = home.json("handoffs")["handoffs"]
    assert (handoff["how"], handoff["lines"]) == ("run", 60)
    assert all(
        c["status"] == "pass"
        for c in home.json("doctor")["checks"]
        if c["name"] in ("hooks", "route")
    )


@pytest.mark.parametrize("entrypoint", ["sdk-cli", "claude-desktop"])
def test_a_headless_delegate_hears_nothing(home, claude, entrypoint):
    arm(home)
    ask = f"CLAUDE_CODE_ENTRYPOINT={entrypoint} claude -p '[[script:work]]' --model kimi-k3"
    scripts = {
        "main": [Call("Bash", {"command": f"{ask} --allowedTools Write </dev/null"})],
        "work": Obedient(home).scripts["work"],
    }
    with claude_mock(scripts) as (mock, environment):
        command = ["claude", "-p", "[[script:main]]", "--allowedTools", "Bash"]
        subprocess.run([*command, "--permission-mode", "default"], env=environment, check=True)
    heard = {r["model"] == "kimi-k3": str(r["messages"]) for r in mock.requests if r.get("tools")}
    assert "delegation rate" not in heard[True]
    assert "do not type a change" in heard[False]
    assert sides(home.report()) == (150, 810)
