"""Logs that the real clients wrote, as they are and as people and other tools save them."""

import json
import random
import re

import duckdb
import pytest
from msgspec.structs import astuple

from delegation.agents import jsonl
from delegation.ingest.update import UpdateOptions, update
from delegation.queries import drift
from tests.support import RECORDED, lines_by_key, read_log

SETS = sorted(path.name for path in RECORDED.iterdir() if path.is_dir())
MIXED = ("claude-2.1.358-core", "codex-0.177-codemode", "codex-0.142-lineage", "codex-0.25")


def totals(home):
    report = home.report(by="channel")
    roles = {key: report[key] for key in ("supervisor_lines", "independent_lines")}
    roles["delegate_lines"] = report["delegate_lines"] + report["unsupervised_lines"]
    assert (report["scan"]["bad_lines"], report["scan"]["unreadable"]) == (0, [])
    return {**roles, "channels": lines_by_key(report)}


@pytest.mark.parametrize("name", SETS)
def test_totals_are_exact_and_show_no_drift(home, name):
    expected = home.copy_recorded(name)
    assert totals(home) == expected
    ledger = update(UpdateOptions()).ledger
    assert drift.signs(ledger, 0) == []
    assert ledger.attribution.faults == []


def reverse_keys(value):
    if isinstance(value, dict):
        return {key: reverse_keys(value[key]) for key in reversed(value)}
    return list(map(reverse_keys, value)) if isinstance(value, list) else value


def dump(rows, separator=b"\n", **style):
    style.setdefault("separators", (",", ":"))
    return separator.join(json.dumps(row, **style).encode() for row in rows) + b"\n"


SAVED_AS = {
    "byte-order mark": lambda rows: b"\xef\xbb\xbf" + dump(rows),
    "CRLF": lambda rows: dump(rows).replace(b"\n", b"\r\n"),
    "spaced": lambda rows: dump(rows, separators=(" , ", " : ")),
    "reordered keys": lambda rows: dump(map(reverse_keys, rows)),
    "blank lines": lambda rows: b"\n" + dump(rows, b"\n \n"),
    "numbers with a point": lambda rows: re.sub(rb'(_tokens":\d+)', rb"\1.0", dump(rows)),
    "no final newline": lambda rows: dump(rows)[:-1],
    "joined records": lambda rows: b"".join(
        dump(rows[n : n + 3], b"") for n in range(0, len(rows), 3)
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_way_a_log_is_saved_changes_no_number(home, form):
    for name in (*MIXED, "gemini-0.72", "copilot-1.0.102"):
        home.copy_recorded(name)
    clean = home.cold_report(by="model")
    for log in home.path.glob(".*/**/*.jsonl"):
        log.write_bytes(
            SAVED_AS[form]([json.loads(line) for line in log.read_bytes().splitlines()])
        )
    report = home.report(by="model")
    assert (report["groups"], report["scan"]["bad_lines"]) == (clean["groups"], 0)


@pytest.mark.parametrize("seed", range(4))
def test_appending_in_arbitrary_pieces_ends_as_one_cold_read(home, seed):
    chance = random.Random(seed)
    home.copy_recorded(MIXED[seed])
    home.copy_recorded(chance.choice(("gemini-0.72", "copilot-1.0.102", "claude-1.0-resume")))
    unwritten = {log: log.read_bytes() for log in sorted(home.path.glob(".*/**/*.jsonl"))}
    for log in unwritten:
        log.write_bytes(b"")
    while unwritten:
        for log, rest in list(unwritten.items()):
            size = chance.choice((1, 300, 5000, 20_000, rest.find(b"\n") or 1, len(rest) // 2 + 1))
            with log.open("ab") as file:
                file.write(rest[:size])
            unwritten[log] = rest[size:]
        unwritten = {log: rest for log, rest in unwritten.items() if rest}
        assert home.report()["scan"]["bad_lines"] == 0
    for by in ("day", "session", "model", "file"):
        assert home.report(by=by)["groups"] == home.cold_report(by=by)["groups"]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_skimming_finds_what_parsing_every_line_finds(agent, monkeypatch):
    decode, decoded = jsonl._Pass._decode, []

    def count_and_decode(reading, lines):
        decoded.append(len(lines))
        return decode(reading, lines)

    def read_all():
        decoded.clear()
        readings = {}
        for log in sorted(RECORDED.glob(f"*/{agent}/**/*.jsonl*")):
            found = read_log(agent, log)
            reached = {
                outcome.call_id: outcome.level for outcome in sorted(found.outcomes, key=astuple)
            }
            tables = {name: sorted(rows) for name, rows in found.tables().items()}
            readings[log] = {**tables, "outcomes": reached}
        return readings, sum(decoded)

    monkeypatch.setattr(jsonl._Pass, "_decode", count_and_decode)
    monkeypatch.setattr(jsonl, "_SMALL_LOG_BYTES", 0)
    skimmed, bytes_if_skimming = read_all()
    monkeypatch.setattr(jsonl, "_looks_sound", lambda _: False)
    whole, bytes_otherwise = read_all()
    assert skimmed == whole
    assert bytes_if_skimming < 0.9 * bytes_otherwise


@pytest.mark.parametrize(
    ("name", "served"),
    {
        "claude-2.1.358-core": (100, 300, 20, 0, 50),
        "codex-0.177-direct": (601, 400, 0, 0, 101),
        "copilot-1.0.102": (100, 300, 20, 0, 50),
        "gemini-0.72": (100, 0, 0, 0, 50),
        "opencode-1.19": (100, 300, 20, 0, 50),
        "opencode-2.2": (100, 300, 20, 0, 50),
    }.items(),
)
def test_a_first_report_keeps_each_kind_of_token_that_the_mock_served(home, name, served):
    home.copy_recorded(name)
    home.report()
    query = """SELECT input, cache_read, cache_write, long_cache_write, output
               FROM replies ORDER BY ts LIMIT 1"""
    with duckdb.connect(home.data / "history.duckdb", read_only=True) as database:
        assert database.sql(query).fetchall() == [served]
