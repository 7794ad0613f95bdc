"""A denial is fair only if the model can do what it is told instead."""

import json
import re
import subprocess
import time
from datetime import UTC, datetime

import pytest

from delegation.gate import log as gate_log
from delegation.system import files
from tests.support import HAIKU, OPUS, ROOT, SONNET, ago, git, patch, posix_only, text, write

CODEX = "codex exec -s workspace-write"
SANDBOX = {"enabled": True}


def command_in(advice):
    return re.search(r"run `(.+?)`", advice)[1]


def large(path):
    return "Write", {"file_path": str(path), "content": text(60)}


def agrees(home, **more):
    """The hook's verdict, which the banner and `gate status` must give too."""
    verdict, words = home.told(**more)
    assert home.json("gate", "status")["verdict"] == verdict
    assert ("armed, and blocking" in home.banner()) == (verdict == "deny")
    return verdict, words


@posix_only
@pytest.mark.parametrize("place", ["root", "subfolder", "no repository"])
@pytest.mark.parametrize("chosen", [False, True])
def test_the_advised_command_starts_the_delegate_where_it_can_write(
    home, armed, stand_in, place, chosen
):
    cwd = home.project / "src" if place == "subfolder" else home.project
    cwd.mkdir(exist_ok=True)
    if place != "no repository":
        git(home.project, "init")
    if chosen:
        home.configure('[gate]\ndelegate_command = "codex exec --mine"')
        home.report()
    verdict, words = home.told(*large(home.project / "tests/test_a.py"), cwd=str(cwd))
    assert verdict == "deny"
    assert "timeout to 7200000" in words
    options = "exec -s workspace-write" + " --skip-git-repo-check" * (place == "no repository")
    for command in (command_in(words), "delegation delegate"):
        subprocess.run(command, shell=True, cwd=cwd, input=b"Brief", check=True)
        heard = stand_in.with_name("heard")
        assert heard.read_text() == f"{home.project}\n{'exec --mine' if chosen else options}\nBrief"
        heard.unlink()


@posix_only
def test_only_what_the_delegate_could_write_is_denied(home, armed, tmp_path):
    git(home.project, "init")
    git(home.project, "commit", "--allow-empty", "-m", "Start")
    for worktree in (tmp_path / "beside", home.project / "inner"):
        git(home.project, "worktree", "add", worktree)
    (home.project / "link").symlink_to(home.path)
    (home.project / "stashed.py").write_text("<<<<<<< Updated upstream\na\n=======\n")
    paths = ["../beside/a.py", "inner/a.py", "link/a.py", "stashed.py", ".claude/hook.py"]
    assert {home.verdict(*large(path), session_id=path) for path in paths} == {"warn"}
    assert home.verdict(*large("a.py"), cwd=str(tmp_path / "beside")) == "deny"
    deletion = {"file_path": "a.py", "old_string": text(25), "new_string": ""}
    assert home.verdict("Edit", deletion) == "silent"


@pytest.mark.parametrize("operation", [("merge", "--squash"), ("cherry-pick",), ("rebase",)])
def test_a_conflict_of_any_kind_only_warns(home, armed, operation):
    git(home.project, "init")
    for branch, start in (("base", ()), ("other", ("base",)), ("ours", ("base",))):
        git(home.project, "checkout", "-b", branch, *start)
        (home.project / "a.py").write_text(branch)
        git(home.project, "add", ".")
        git(home.project, "commit", "-m", branch)
    assert home.verdict() == "deny"
    with pytest.raises(subprocess.CalledProcessError):
        git(home.project, *operation, "other")
    # A repository that keeps its refs in a table has no such file.
    (home.project / ".git/CHERRY_PICK_HEAD").unlink(missing_ok=True)
    assert agrees(home)[0] == "warn"


def test_the_route_is_the_latest_that_wrote_lines(home, armed):
    write(home.claude(session="s", subagent="a", model=SONNET), 5)
    home.report()
    verdict, words = home.told()
    assert verdict == "deny"
    assert 'model "sonnet"' in words
    assert "codex" not in words
    # Sonnet cannot save anything by starting Sonnet, and a subagent can start none.
    assert CODEX in home.told(model=SONNET)[1]
    assert CODEX in home.told(agent_id="b", agent_type="general-purpose")[1]


def test_a_bridge_is_advised_by_its_tool(home, armed):
    log = home.claude(ago(seconds=1))
    call_id, log.at = log.request("mcp__bridge__ask", {}), ago(seconds=-1)
    block = {"type": "tool_result", "tool_use_id": call_id, "content": '{"threadId": "asked"}'}
    log.row("user", {"content": [block]})
    patch(home.codex(ago(), None, "vscode", "bridge", "asked"), 5)
    home.report()
    assert "call your MCP tool `mcp__bridge__ask`" in home.told()[1]
    assert home.verdict("mcp__bridge__ask", {"prompt": "Do it"}) == "silent"
    assert home.verdict() == "warn"


def test_a_delegate_that_we_cannot_name_a_command_for_leads_to_warnings(home):
    write(home.claude(), 900)
    write(home.claude(model="kimi-k3; rm -rf", entrypoint="sdk-cli"), 10)
    home.run("gate", "arm", "--yes", "--force")
    verdict, words = agrees(home)
    assert verdict == "warn"
    assert "delegate_command" in words
    assert "kimi" not in words


@posix_only
def test_a_delegate_that_was_removed_is_not_advised(home, low, stand_in):
    home.run("gate", "arm", "--yes")
    stand_in.unlink()
    verdict, words = agrees(home)
    assert verdict == "warn"
    assert "no longer installed" in words
    assert CODEX not in words


@pytest.mark.parametrize(("hours_left", "expected"), [(2, "warn"), (-19, "deny")])
def test_a_quota_matters_until_it_resets(home, armed, hours_left, expected):
    limit = {"used_percent": 100.0, "resets_at": int(time.time() + 3600 * hours_left)}
    log = home.codex(source="cli", originator="codex-tui")
    log.row("event_msg", {"type": "token_count", "rate_limits": {"primary": limit}})
    log.row("event_msg", {"type": "error", "codex_error_info": "usage_limit_exceeded"})
    home.report()
    verdict, words = agrees(home)
    assert verdict == expected
    assert (CODEX in words) == (expected == "deny")
    patch(home.codex(ago(seconds=-1)), 1)
    home.report()
    assert home.verdict() == "deny"


@pytest.mark.parametrize(
    ("settings", "advised"),
    [
        ({"sandbox": SANDBOX}, None),
        ({"sandbox": {**SANDBOX, "excludedCommands": ["codex *"]}}, None),
        ({"sandbox": {**SANDBOX, "excludedCommands": ["delegation:*"]}}, "delegate --stdin /"),
        ({"sandbox": {**SANDBOX, "excludedCommands": ["delegation run *"]}}, "run --stdin /"),
        ({"permissions": {"deny": ["Bash"]}}, None),
        ({"permissions": {"allow": ["Bash(delegation delegate *)"]}}, "delegation delegate`"),
    ],
)
@posix_only
def test_the_advice_fits_claudes_settings(home, armed, stand_in, settings, advised):
    (home.project / ".claude").mkdir()
    (home.project / ".claude/settings.json").write_text(json.dumps(settings))
    verdict, words = agrees(home)
    assert verdict == ("deny" if advised else "warn")
    assert advised in words if advised else "To delegate" not in words


def test_a_subagent_that_may_lack_a_shell_is_not_denied(home, armed):
    assert home.verdict(agent_id="a", agent_type="reviewer") == "warn"


def try_to_delegate(home, command=f"{CODEX} 'Do it'", **more):
    assert home.verdict("Bash", {"command": command}, **more) == "silent"


def test_an_attempt_that_leads_nowhere_lifts_the_block_in_that_project(home, armed, tmp_path):
    assert home.verdict() == "deny"
    try_to_delegate(home)
    home.codex(datetime.now(UTC)).row("event_msg", {"type": "error", "message": "401"})
    verdict, words = agrees(home)
    assert verdict == "warn"
    assert "since an attempt" in words
    assert home.verdict(cwd=str(tmp_path), session_id="elsewhere") == "deny"
    assert [event["action"] for event in home.json("gate", "log")["events"]] == [
        *("deny", "warn", "deny")
    ]
    patch(home.codex(datetime.now(UTC)), 1)
    assert home.verdict() == "deny"


@pytest.mark.parametrize("end", ["a day passes", "it is armed again"])
def test_a_lifted_block_comes_back(home, armed, end):
    try_to_delegate(home)
    assert home.verdict() == "warn"
    if end == "a day passes":
        earlier = [{**event, "at": event["at"] - 86401} for event in gate_log.events()]
        gate_log.drop(lambda _: True)
        list(map(gate_log.add, earlier))
    else:
        home.run("gate", "arm", "--yes")
    assert home.verdict() == "deny"


@posix_only
def test_an_unrelated_failure_lifts_nothing(home, armed, stand_in):
    for command in ("delegation run -- false", "codex --version", "codex review", "cat codex.md"):
        try_to_delegate(home, command)
    home.run("run", "--", "false", code=1)
    home.run("run", "--", "codex", "exec", cwd=home.path)
    assert home.verdict("Agent", {"model": "haiku", "prompt": "Look around"}) == "silent"
    assert agrees(home)[0] == "deny"
    stand_in.write_text("#!/bin/sh\nexit 7")
    run = home.run("run", "--", "codex", "exec", code=7).stdout.split()[0]
    assert f"({run}) ended with exit 7, and wrote nothing" in agrees(home)[1]


@posix_only
def test_the_block_stays_while_a_run_is_at_work(home, armed, stand_in):
    stand_in.write_text("#!/bin/sh\nsleep 60")
    try_to_delegate(home)
    run = home.run("run", "--detach", "--", "codex", "exec").stdout.strip()
    assert home.verdict() == "deny"
    home.run("jobs", "stop", run)
    assert home.verdict() == "warn"


def test_a_subagent_that_answers_a_denial_and_writes_nothing_lifts_the_block(home, armed):
    assert home.verdict() == "deny"
    assert home.verdict("Agent", {"model": "haiku", "prompt": "Write it"}) == "silent"
    assert home.verdict() == "warn"


@pytest.mark.parametrize("model", [SONNET, "glm-6"])
def test_any_model_that_supervises_is_gated(home, armed, model):
    write(home.claude(ago(seconds=-1), model=model), 1)
    assert agrees(home, model=model)[0] == "deny"


@pytest.mark.parametrize(
    ("version", "helper", "expected"),
    [
        ("2.1.341", {}, "deny"),
        ("2.1.341", {"agent_id": "a", "agent_type": "general-purpose"}, "silent"),
        ("2.1.50", {}, "warn"),
    ],
)
def test_where_the_client_names_no_model_its_transcript_does(
    home, armed, version, helper, expected
):
    log = home.claude(ago(seconds=-1))
    log.call("Agent", {"model": "haiku"})
    log.path.write_text(log.path.read_text().replace("2.1.358", version))
    home.claude(session=log.session, subagent="a", model=HAIKU).say("Working.")
    assert home.verdict(model=None, transcript_path=str(log.path), **helper) == expected
    assert home.json("gate", "status")["verdict"] == ("warn" if version == "2.1.50" else "deny")


@pytest.mark.parametrize("case", ["bedrock-arn-gate", "cursor-runs-our-hook"])
def test_reported_payloads(home, armed, case):
    folder = ROOT / "fixtures/reported" / case
    reply = home.hook("pre-tool", (folder / "payload.json").read_bytes())
    verdict = reply["hookSpecificOutput"]["permissionDecision"] if reply else "pass"
    assert verdict == json.loads((folder / "expected.json").read_text())["verdict"]


@pytest.mark.parametrize(
    "variables",
    [
        {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli", "ANTHROPIC_MODEL": "kimi-k3"},
        {"DELEGATION_JOB": "a1b2"},
        {"COPILOT_CLI": "1"},
    ],
)
def test_delegates_and_other_clients_hear_nothing(home, armed, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    for event in ("session-start", "prompt", "pre-tool"):
        assert home.hook(event, home.call(model="kimi-k3" if event == "pre-tool" else None)) is None


@posix_only
@pytest.mark.parametrize("cause", ["disableAllHooks", "allowManagedHooksOnly", "does not run"])
def test_status_says_when_the_hooks_cannot_run(home, armed, cause):
    home.run("install")
    assert "armed, and blocking" in home.run("gate", "status").stdout
    places = {"disableAllHooks": home.project / ".claude/settings.json"}
    if cause == "does not run":
        home.settings.write_text(home.settings.read_text().replace("/bin/python", "/bin/gone"))
    else:
        path = places.get(cause, home.path / "managed/managed-settings.json")
        files.replace(str(path), json.dumps({cause: True}).encode())
    shown = home.run("gate", "status").stdout
    assert cause in shown
    assert "blocking" not in shown
    assert home.json("gate", "status")["verdict"] == "silent"


def test_a_prompt_gets_one_line_at_most_every_half_hour(home, low):
    def nudge(session):
        reply = home.hook(
            "prompt", {"session_id": session, "cwd": str(home.project), "model": OPUS}
        )
        assert not reply or reply.keys() == {"hookSpecificOutput"}
        return reply and reply["hookSpecificOutput"]["additionalContext"]

    line = nudge("a")
    assert "10.0%" in line
    assert CODEX in line
    assert "\n" not in line
    assert nudge("a") is None
    assert nudge("b") == line
    path = str(home.cache / "nudged")
    files.write_cached(path, {key: at - 1801 for key, at in files.read_cached(path).items()})
    assert nudge("a") == line
    home.run("gate", "pause", "1h")
    assert nudge("c") is None
    home.run("gate", "resume")
    patch(home.codex(), 5000)
    home.report()
    assert nudge("c") is None
