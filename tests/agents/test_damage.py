"""Bad input loses at most itself, and is reported."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from delegation.agents import jsonl
from delegation.agents.rows import OUR_FAULT
from delegation.history import schema
from tests.support import RECORDED, heredoc, read_log, sides, text, write, zstd


def append(log, content):
    with log.path.open("ab") as file:
        file.write(content)


@pytest.mark.parametrize("padding", [0, 300_000])
@pytest.mark.parametrize(
    "line",
    [b"not json", b'{"type":"assistant","message":{"cont', b"[1, 2]", b"\xff\xfe\x00", b"[" * 9999],
)
def test_a_bad_line_is_skipped_counted_and_named(home, line, padding):
    log = home.claude()
    write(log, 3)
    log.say("x" * padding)
    append(log, line + b"\n")
    write(log, 4)
    report = home.report()
    assert sides(report) == (0, 7)
    assert report["scan"]["bad_files"] == [{"path": str(log.path), "bad_lines": 1}]


def test_lone_surrogates_and_invalid_utf8_lose_no_call(home):
    log = home.claude()
    log.call("Write", {"file_path": "SURROGATE.py", "content": "BYTE\nSURROGATE\n"})
    content = log.path.read_bytes().replace(b"SURROGATE", b"\\ud83d").replace(b"BYTE", b"\xe9")
    log.path.write_bytes(content)
    report = home.report()
    assert sides(report) == (0, 2)
    assert report["scan"]["bad_lines"] == 0


@pytest.mark.parametrize("number", [b"NaN", b"-Infinity", b"1e999"])
def test_a_number_that_json_lacks_loses_no_call(home, number):
    supervisor, delegate = home.claude(), home.codex()
    supervisor.call("Write", {"file_path": "a.py", "content": text(3), "limit": 123456})
    arguments = json.dumps({"cmd": heredoc("b.py", 4), "timeout": 123456})
    call = {"type": "function_call", "name": "exec_command", "arguments": arguments}
    delegate.row("response_item", {**call, "call_id": "c"})
    delegate.row("response_item", {"type": "function_call_output", "call_id": "c", "n": 123456})
    for log in (supervisor, delegate):
        log.path.write_bytes(log.path.read_bytes().replace(b":123456", b":" + number))
        log.path.write_bytes(log.path.read_bytes().replace(b": 123456", b":" + number))
    report = home.report()
    assert sides(report) == (4, 3)
    assert report["scan"]["bad_lines"] == 0


def test_a_100_mb_line_is_skipped_and_the_rest_counts(home):
    log = home.claude()
    write(log, 3)
    append(log, b'{"type":"user","message":{"content":"' + b"x" * 100_000_000 + b'"}}\n')
    write(log, 4)
    report = home.report()
    log.path.unlink()
    assert sides(report) == (0, 7)
    assert report["scan"]["bad_lines"] == 1


def test_a_command_past_a_limit_is_skipped_and_reported(home):
    log = home.claude()
    log.call("Bash", {"command": "echo > a.py " + "$(" * 500})
    write(log, 4)
    report = home.report()
    assert sides(report) == (0, 4)
    assert report["scan"]["bad_lines"] == 1


@pytest.mark.parametrize(
    ("suffix", "spoil", "reason"),
    [
        ("", lambda content: content.decode().encode("utf-16"), "UTF-16"),
        (".zst", lambda content: zstd.compress(content)[:-9], "damaged or incomplete"),
        (".zst", lambda _: zstd.compress(b"\0" * (1 << 20)) * 300, "expands to over"),
    ],
)
def test_a_log_that_cannot_be_read_is_named_with_the_cause(home, suffix, spoil, reason):
    write(home.claude(), 4)
    log = home.codex()
    spoiled = log.path.with_name(log.path.name + suffix)
    content = spoil(log.path.read_bytes())
    log.path.unlink()
    spoiled.write_bytes(content)
    for _ in ("cold", "cached"):
        done = home.run("report", "--json")
        assert sides(json.loads(done.stdout)) == (0, 4)
        assert str(spoiled) in done.stderr
        assert reason in done.stderr


def test_a_line_just_under_the_limit_counts(home, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 5_000_000)
    log = home.claude()
    write(log, 200_000)
    write(log, 300_000)
    assert sides(home.report()) == (0, 200_000)


def places(value, path=()):
    yield path
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


SAMPLES = {
    agent: [
        json.loads(line)
        for line in max(logs, key=lambda log: log.stat().st_size).read_bytes().splitlines()
    ]
    for agent, logs in (
        ("claude", RECORDED.glob("claude-1.0-core/**/*.jsonl")),
        ("codex", RECORDED.glob("codex-0.177-direct/**/*.jsonl")),
        ("gemini", RECORDED.glob("gemini-*/**/*.jsonl")),
        ("copilot", RECORDED.glob("copilot-*/**/*.jsonl")),
    )
}
WRONG = [None, True, -1, 1 << 70, 1.5, "", "\ud800", "a\0b", [], [None], [[]], {}, {"type": []}]


def calls_in(agent, rows, folder):
    log = folder / "chats" / "log.jsonl"
    log.parent.mkdir(exist_ok=True)
    log.write_text("".join(json.dumps(row) + "\n" for row in rows))
    found = read_log(agent, log, replaces=True)
    for table, rows in found.tables().items():
        schema.pack(schema.STAGED[table], rows)
    assert [sign for sign in found.signs if sign.kind == OUR_FAULT] == []
    return {row.call_id for row in found.writes}


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(SAMPLES)), st.randoms(use_true_random=False))
def test_a_wrong_type_anywhere_loses_at_most_that_record(tmp_path, agent, chance):
    rows = list(SAMPLES[agent])
    number = chance.randrange(len(rows))
    rows[number] = holder = json.loads(json.dumps(rows[number]))
    *parents, last = chance.choice(list(places(holder))[1:])
    for key in parents:
        holder = holder[key]
    holder[last] = chance.choice(WRONG)
    without_it = calls_in(agent, rows[:number] + rows[number + 1 :], tmp_path)
    lost = without_it - calls_in(agent, rows, tmp_path)
    assert all(call_id in json.dumps(SAMPLES[agent][number]) for call_id in lost)
