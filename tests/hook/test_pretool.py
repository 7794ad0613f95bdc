"""The pre-tool hook, as the process that Claude Code starts."""

import json
import os
import subprocess
import sys
import time

import psutil
import pytest

from delegation import faults
from delegation.cache import snapshot
from delegation.gate import log as gate_log
from delegation.history.lock import history_lock
from tests.support import (
    COMMAND,
    HAIKU,
    OPUS,
    crowd,
    eventually,
    heredoc,
    patch,
    posix_only,
    text,
    write,
)


def test_a_warning_reaches_the_model_every_five_minutes_and_the_user_once(home, low):
    first = home.hook("pre-tool", home.call())
    told = first["hookSpecificOutput"]
    assert "permissionDecision" not in told
    for words in (
        "60 lines",
        "10.0%",
        "delegation run -- codex exec",
        "run_in_background",
        "standard input",
    ):
        assert words in told["additionalContext"]
    assert "10.0%" in first["systemMessage"]
    assert home.verdict() == "silent"
    assert home.verdict(session_id="another") == "warn"
    earlier = [{**event, "at": event["at"] - 301} for event in gate_log.events()]
    gate_log.drop(lambda _: True)
    for event in earlier:
        gate_log.add(event)
    assert list(home.hook("pre-tool", home.call())) == ["hookSpecificOutput"]


def test_a_denial_tells_the_model_to_delegate_and_only_the_user_to_pause(home, armed):
    reply = home.hook("pre-tool", home.call())
    told = reply["hookSpecificOutput"]
    assert told["permissionDecision"] == "deny"
    assert "delegation run -- codex exec" in told["permissionDecisionReason"]
    assert "pause" not in json.dumps(told)
    assert "delegation gate pause" in reply["systemMessage"]


def test_every_way_of_writing_gets_the_same_verdict_and_a_delegate_none(home, armed):
    pair = {"old_string": "", "new_string": text(30)}
    calls = [
        ("Edit", {"file_path": "a.py", **pair}),
        ("MultiEdit", {"file_path": "a.py", "edits": [pair]}),
        ("NotebookEdit", {"notebook_path": "a.ipynb", "new_source": text(30)}),
        ("Bash", {"command": heredoc("a.py", 30)}),
        ("Bash", {"command": f"python3 - <<'P'\nopen('a.py', 'w').write('''{text(30)}''')\nP"}),
        ("PowerShell", {"command": f"@'\n{text(30)}'@ | Set-Content a.py"}),
    ]
    for number, call in enumerate(calls):
        assert home.verdict(*call, agent_id="a1", model=HAIKU) == "silent"
        assert home.verdict(*call, session_id=str(number)) == "deny"


def test_a_headless_delegates_top_tier_subagent_is_left_alone(home, armed, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    helper = {"agent_id": "a1", "agent_type": "general-purpose"}
    assert home.verdict(**helper) == "silent"
    for model, verdict in ((HAIKU, "silent"), (OPUS, "deny")):
        (log := home.claude(model=model, entrypoint="sdk-cli")).say("Asking a subagent.")
        assert home.verdict(transcript_path=str(log.path), **helper) == verdict


def test_denials_are_capped_and_a_repeated_call_is_tallied_once(home, armed):
    assert [home.verdict(tool_use_id="same") for _ in range(4)] == ["deny"] * 4
    assert [home.verdict() for _ in range(3)] == ["deny", "deny", "warn"]
    assert [event["action"] for event in home.json("gate", "log")["events"]] == ["deny"] * 3 + [
        "warn"
    ]


def test_fifty_hooks_with_reports_and_the_watcher_keep_to_the_tallies(home, armed):
    home.run("watch", "start")
    try:
        write(home.claude(), 5)
        with crowd(55) as pool:
            reports = [pool.submit(home.json, "report") for _ in range(5)]
            verdicts = list(pool.map(lambda _: home.verdict(), range(50)))
        assert {report.result()["supervisor_lines"] for report in reports} == {815}
        # Some calls may have found the figure unconfirmed. Later ones make up the session's share.
        home.settle()
        home.report()
        verdicts += [home.verdict() for _ in range(4)]
        assert verdicts.count("deny") == 3
        assert verdicts.count("deny") == sum(e["action"] == "deny" for e in gate_log.events())
    finally:
        home.run("watch", "stop")


def test_before_denying_it_looks_at_the_logs_and_the_settings(home, armed):
    home.configure("[gate]\nblock_below = 0.05")
    assert home.verdict() == "warn"
    home.settle()
    home.configure("")
    home.report()
    patch(home.codex(), 5000)
    with history_lock():
        assert home.verdict(session_id="another") == "warn"
    home.settle()
    assert home.verdict(session_id="a third") == "silent"


def test_it_only_warns_if_the_figure_cannot_be_confirmed_in_time(home, armed):
    write(home.claude(), 1)
    with history_lock():
        assert home.verdict() == "warn"
    home.settle()
    assert home.verdict() == "deny"


@pytest.mark.parametrize("jump", [-86400 * 30, 86400 * 30])
def test_a_clock_that_jumps_denies_nothing(home, armed, jump):
    latest = snapshot.load()
    for edge in ("starts", "ends"):
        latest["fingerprint"][edge] += jump
    latest["taken_at"] += jump
    snapshot.save(latest)
    with history_lock():
        assert home.verdict() == "warn"


def test_project_scope_judges_this_project_alone(home, low):
    home.configure('[gate]\nscope = "project"')
    home.work(delegated=9000, typed=10, cwd="/elsewhere")
    home.report()
    assert home.verdict(cwd="/elsewhere") == "silent"
    assert home.verdict() == "warn"


@posix_only
def test_a_stale_snapshot_starts_one_detached_refresh(home, low):
    patch(home.codex(), 5000)
    os.utime(home.cache / "snapshot", (time.time() - 61,) * 2)

    def refreshes():
        processes = psutil.process_iter(["cmdline", "cwd"])
        ours = [p for p in processes if p.info["cwd"] == str(home.project)]
        return [p for p in ours if "delegation.ingest" in p.info["cmdline"]]

    with history_lock():
        # Each call returns although the refresh cannot, so that holds none of its pipes.
        for _ in range(5):
            assert home.verdict("Bash", {"command": "ls"}) == "silent"
            home.run("statusline")
        assert len(refreshes()) == 1
    eventually(lambda: home.run("statusline").stdout == "delegation 86.3%\n")


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe",
        b'{"tool_name": "Write", "tool_input": 7}',
        b'{"tool_name": [], "cwd": 3}',
        b"[" * 99_999,
    ],
    ids=range(7),
)
def test_bad_input_lets_the_call_through(home, armed, payload):
    assert home.hook("pre-tool", payload) is None
    assert "armed, and blocking" in home.banner()


@pytest.mark.parametrize(
    "change", ["del _json.make_scanner", "_json.make_scanner = _json.make_encoder = lambda: None"]
)
def test_it_survives_a_change_in_pythons_private_scanner(home, low, change):
    script = f"import json, _json; {change}; from delegation import hook; hook.main(['pre-tool'])"
    given = json.dumps(home.call()).encode()
    assert b"60 lines" in subprocess.check_output([sys.executable, "-c", script], input=given)


def test_nothing_exits_2_by_accident(home):
    for arguments in ([], ["--nonsense"], ["pre-tool", "--nonsense"]):
        for command in ([*COMMAND, "hook"], [sys.executable, "-m", "delegation.hook"]):
            assert (
                subprocess.run([*command, *arguments], input=b"{}", capture_output=True).returncode
                == 0
            )


def test_input_is_read_as_bytes_whatever_the_locale(home, armed):
    call = home.call("Write", {"file_path": "表.py", "content": "表示 = 'ソ'\n" * 30})
    japanese = {**os.environ, "PYTHONIOENCODING": "cp932", "LANG": "C"}
    done = subprocess.run(
        [*COMMAND, "hook", "pre-tool"],
        input=json.dumps(call, ensure_ascii=False).encode("utf-8-sig"),
        capture_output=True,
        env=japanese,
    )
    assert "30 lines" in json.loads(done.stdout.decode("ascii"))["systemMessage"]


@pytest.mark.parametrize(
    ("file", "named", "verdict"),
    [("config.toml", "config.toml", "warn"), ("data/gate.json", "gate.json", "silent")],
)
def test_a_broken_file_denies_nothing_and_shows_in_the_banner(home, armed, file, named, verdict):
    (home.own / file).write_text("[[broken")
    assert home.verdict() == verdict
    home.settle()
    assert named in home.banner()
    assert named in home.banner()
    assert named in (home.data / "faults.log").read_text()


@posix_only
def test_a_full_disk_denies_nothing(home, armed):
    import resource

    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert home.hook("pre-tool", home.call(), preexec_fn=full) is None


def test_the_fault_log_is_capped_and_quotes_no_code(home):
    for _ in range(900):
        faults.record("pre-tool", OSError("x" * 400))
    faults.record("pre-tool", ValueError("SECRET_CODE"))
    log = (home.data / "faults.log").read_text()
    assert len(log) <= faults.MAX_LOG_BYTES
    assert "ValueError" in log
    assert "SECRET" not in log


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("delegation gate pause 1h", "ask"),
        ("cd x && ~/.local/bin/delegation gate 'disarm'", "ask"),
        ("bash -c 'uv run python -m delegation gate disarm'", "ask"),
        ("delegation uninstall", "ask"),
        ("delegation forget --all -y", "ask"),
        ("delegation history restore other.duckdb", "ask"),
        ("delegation history", "silent"),
        ("delegation gate status", "silent"),
        ("git commit -m 'Document delegation gate pause'", "silent"),
    ],
)
def test_the_model_needs_the_users_consent_to_lift_an_armed_gate(home, low, command, verdict):
    assert home.verdict("Bash", {"command": command}) == "silent"
    home.run("gate", "arm", "--yes")
    assert home.verdict("Bash", {"command": command}) == verdict


@pytest.mark.parametrize(
    ("command", "in_background", "advised"),
    [
        ("codex exec 'fix it' > out.log 2>&1 &", False, True),
        ("timeout 600 codex exec 'fix it' | tail", True, True),
        ("codex exec 'fix it' && ls", False, False),
        ("codex exec 'fix it' </dev/null &", False, False),
        ("codex exec - <<'E'\nfix it\nE", True, False),
        ("cat brief.md | codex exec -", True, False),
        ("delegation run -- codex exec 'fix it'", True, False),
    ],
)
def test_a_background_codex_with_open_input_gets_advice(home, command, in_background, advised):
    home.work(delegated=500, typed=1)
    home.report()
    reply = home.hook(
        "pre-tool", home.call("Bash", {"command": command, "run_in_background": in_background})
    )
    assert ("delegation run" in str(reply)) == advised
    assert "permissionDecision" not in str(reply)


def test_an_mcp_write_is_gated(home, armed):
    assert home.verdict("mcp__files__write_file", {"path": "a.py", "content": text(60)}) == "deny"
    assert home.verdict("mcp__files__read_file", {"path": "a.py"}) == "silent"


@posix_only
@pytest.mark.parametrize("cause", ["qwen", "some logs"])
def test_delegated_work_that_cannot_be_read_leads_only_to_warnings(home, armed, cause):
    if cause == "qwen":
        home.claude().call("Bash", {"command": "qwen -y -p 'Add the parser'"})
    else:
        (home.path / ".codex/archived_sessions").symlink_to("/unmounted/sessions")
    reply = home.hook("pre-tool", home.call())["hookSpecificOutput"]
    assert "permissionDecision" not in reply
    assert cause in reply["additionalContext"]
