"""Which calls count, once, and for whom."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support import (
    HAIKU,
    OPUS,
    SONNET,
    ago,
    at,
    heredoc,
    lines_by_key,
    patch,
    sides,
    text,
    write,
)

ENVELOPE = f"*** Begin Patch\n*** Add File: a.py\n{text(4, '+')}*** End Patch"


@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4, 5), (5, 3, 4, 0, 2, 1)])
def test_generations_of_forks_count_once_on_the_original_day(home, order):
    for generation in order:
        when = at(f"2026-03-0{generation + 1}T12:00")
        write(home.claude(when, session=f"claude-{generation}"), 10, call_id="toolu_same")
        patch(home.codex(when, session=f"codex-{generation}"), 4, call_id="call_same")
        home.report()
    assert lines_by_key(home.report()) == {"2026-03-01": 14}
    assert lines_by_key(home.report(by="session")) == {"claude-0": 10, "codex-0": 4}
    assert home.report(since=at("2026-03-02").date())["rate"] is None


def test_a_call_took_effect_if_any_copy_did_and_keeps_its_first_author(home):
    fields = {"file_path": "app.py", "content": text(7)}
    home.claude(ago(2), session="first").request("Write", fields, "toolu_a")
    assert sides(home.report()) == (0, 0)
    write(home.claude(ago(1), session="fork"), 7, call_id="toolu_a")
    assert lines_by_key(home.report(by="session")) == {"first": 7}


def test_a_result_may_come_before_its_call_even_across_appends(home):
    log = home.claude()
    log.result("toolu_a")
    assert sides(home.report()) == (0, 0)
    log.request("Write", {"file_path": "a.py", "content": text(7)}, "toolu_a")
    assert sides(home.report()) == (0, 7)


def test_only_calls_that_took_effect_count(home):
    log = home.claude()
    write(log, 100, error="PreToolUse:Write hook error: denied")
    log.request("Write", {"file_path": "unanswered.py", "content": text(100)})
    log.result(log.request("Write", {"content": text(100)}), toolUseResult={"staged": True})
    log.call("Bash", {"command": heredoc("a.py", 100)}, "The user doesn't want to proceed")
    log.call("Bash", {"command": heredoc("a.py", 3)}, "Exit code 1\nboom")
    log.call("Monitor", {"command": heredoc("b.py", 2)})
    delegate = home.codex()
    patch(delegate, 100, error="patch rejected: read-only sandbox")
    delegate.shell(heredoc("a.py", 100), "Command blocked by PreToolUse hook: no")
    delegate.shell(f"apply_patch <<'P'\n{ENVELOPE}\nP\necho x > b.py", "Process exited with code 0")
    assert sides(home.report()) == (1, 5)


def test_the_first_header_identifies_a_fork(home):
    home.supervise()
    log = home.codex(session="child")
    log.row("session_meta", {"id": "parent", "source": "cli", "originator": "codex-tui"})
    patch(log, 5)
    report = home.report(by="session")
    assert sides(report) == (5, 0)
    assert lines_by_key(report) == {"child": 5}


def test_a_codex_subagent_has_its_parents_role(home):
    home.supervise()

    def spawned_by(parent):
        return {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}

    home.codex(source="mcp", originator="codex_cli_rs", session="root")
    home.codex(source=spawned_by("root"), originator="codex_cli_rs", session="child")
    patch(home.codex(source=spawned_by("child"), originator="codex_cli_rs"), 5)
    patch(home.codex(source=spawned_by("unknown"), originator="codex-tui"), 7)
    report = home.report()
    assert (report["delegate_lines"], report["independent_lines"]) == (5, 7)


def test_a_subagent_is_judged_by_the_main_model_at_that_time(home):
    main = home.claude(ago(3), session="s")
    main.say("on the top tier " * 500)
    home.supervise(ago(2))
    write(home.claude(ago(2), session="s", subagent="a", model=SONNET), 5)
    main.model, main.at = SONNET, ago(1)
    main.say("now cheaper " * 500)
    main.model = "<synthetic>"
    main.say("no model")
    write(home.claude(session="s", subagent="b", model=SONNET), 7)
    write(home.claude(session="s", subagent="c", model=HAIKU), 11)
    write(home.claude(session="s", subagent="d", model=OPUS), 13)
    assert sides(home.report()) == (16, 20)


def test_an_imported_claude_conversation_gives_codex_no_lines(home):
    write(home.claude(), 9)
    quoted = f"[external_agent_tool_call: Bash]\n{heredoc('a.py', 9)}\n{ENVELOPE}"
    log = home.codex()
    log.row(
        "response_item", {"type": "message", "content": [{"type": "output_text", "text": quoted}]}
    )
    call = {"type": "custom_tool_call", "name": "apply_patch", "call_id": "c", "input": ENVELOPE}
    log.row("compacted", {"replacement_history": [call]})
    assert sides(home.report()) == (0, 9)


def test_an_event_counts_only_where_there_is_no_typed_call(home):
    home.supervise()

    def event(call_id, changes):
        item = {"type": "FileChange", "id": call_id, "status": "completed", "changes": changes}
        return {"type": "item_completed", "item": item}

    log = home.codex()
    log.row("event_msg", event("exec-1", {"/new.py": {"type": "add", "content": text(6)}}))
    log.row("event_msg", event("exec-2", {"/old.py": {"type": "delete", "content": text(90)}}))
    patch(log, 4, call_id="call_typed")
    recomputed = {"/a.py": {"type": "update", "unified_diff": "@@\n+x\n"}}
    home.codex(ago(1)).row("event_msg", event("call_typed", recomputed))
    assert sides(home.report()) == (10, 0)


def test_codex_on_windows_is_read_as_powershell(home):
    home.codex(cwd="c:\\Work\\Shop").shell("@'\na\nb\n'@ | Set-Content src\\a.py")
    write(home.claude(cwd="C:\\work\\shop"), 3, "C:\\work\\shop\\b.py")
    assert list(lines_by_key(home.report(by="project")).values()) == [5]
    assert lines_by_key(home.report(by="file")) == {
        "C:/work/shop/b.py": 3,
        "C:/Work/Shop/src/a.py": 2,
    }


def test_roles_and_exclusions_change_without_the_logs(home):
    home.supervise()
    log = home.codex(source="cli", originator="codex-tui")
    patch(log, 5)
    patch(log, 50, "uv.lock")
    assert home.report()["independent_lines"] == 55
    log.path.unlink()
    home.configure('[count]\nexclude = ["*.lock"]\n[[roles]]\nagent = "codex"\nrole = "delegate"')
    report = home.report()
    assert sides(report) == (5, 0)
    assert report["excluded_lines"] == {"count.exclude": 50}


def test_gemini_reads_a_legacy_document_and_its_resumed_copy_once(home):
    home.supervise_the_recordings()
    home.copy_recorded("gemini-0.72")
    (log,) = home.path.glob(".gemini/**/*.jsonl")
    header, *rows = map(json.loads, log.read_bytes().splitlines())
    document = {**header, "messages": [row for row in rows if "id" in row]}
    log.with_suffix(".json").write_text(json.dumps(document, indent=2))
    assert sides(home.cold_report()) == (10, 0)
    log.unlink()
    assert sides(home.cold_report()) == (10, 0)


def test_opencode_rows_change_in_place_and_its_file_is_left_alone(home):
    home.supervise_the_recordings()
    home.copy_recorded("opencode-1.19")
    path = home.path / ".local/share/opencode/opencode.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE credential AS SELECT 'sk-secret' AS token;
            UPDATE part SET data = replace(data, '"completed"', '"running"');
        """)
        assert sides(home.report()) == (0, 0)
        database.execute("""UPDATE part SET time_updated = time_updated + 9,
                            data = replace(data, '"running"', '"completed"')""")
        before = path.read_bytes()
        assert sides(home.report()) == (10, 0)
        assert home.report()["scan"]["bytes_read"] == 0
        assert path.read_bytes() == before
        database.execute("UPDATE session SET permission = NULL")
        assert home.cold_report()["independent_lines"] == 10
