"""Money, by cases worked by hand."""

import json
import shutil
import socket
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

import delegation
from delegation.jobs.records import Job, TreeRun
from tests.support import HAIKU, RELEASED, ago, at, patch, text, write

PRICES = """
[prices]
"claude-opus-*" = { input = 10, cache_read = 1, cache_write = 12.5, output = 50 }
"cheap" = { input = 1, cache_read = 0.1, output = 5 }
"dear" = { input = 20, cache_read = 2, output = 100 }
"""


def reply(log, *blocks, name=None, **usage):
    """One row for each block, all with the same usage, as Claude Code writes them."""
    name = name or f"msg_{log.session}_{log.at.timestamp()}"
    for block in blocks or [{"type": "text", "text": "Hm."}]:
        log.row("assistant", {"id": name, "model": log.model, "content": [block], "usage": usage})


def call(log, tool, fields, tokens, error=""):
    block = {
        "type": "tool_use",
        "id": f"toolu_{log.session}_{tokens}x",
        "name": tool,
        "input": fields,
    }
    reply(log, {"type": "text", "text": "Now."}, block, input_tokens=1000, output_tokens=tokens)
    log.result(block["id"], error)


def delegate(home, supervisor, model, lines=200):
    """It reads 100,000 fresh and 900,000 cached tokens, and writes 20,000."""
    log = home.codex(supervisor.at + timedelta(seconds=1), model=model)
    fields = {"name": "apply_patch", "call_id": f"call_{log.session}x"}
    body = f"*** Begin Patch\n*** Add File: a.py\n{text(lines, '+')}*** End Patch"
    log.row("response_item", {"type": "custom_tool_call", **fields, "input": body})
    done = "Success. Updated the following files"
    log.row("response_item", {"type": "custom_tool_call_output", **fields, "output": done})
    used = {"input_tokens": 1_000_000, "cached_input_tokens": 900_000, "output_tokens": 20_000}
    for _ in range(2):
        log.row(
            "event_msg",
            {"type": "token_count", "info": {"total_token_usage": used, "last_token_usage": used}},
        )
    return log


def hand_over(home, model, **more):
    home.configure(PRICES)
    log = home.claude(ago(1), **more)
    draft = {"file_path": "a.py", "content": text(60)}
    call(
        log,
        "Write",
        draft,
        4000,
        "PreToolUse:Write hook error: Denied. Your delegation rate is low",
    )
    call(
        log,
        "Edit",
        {"file_path": "b", "old_string": "a", "new_string": "b"},
        3000,
        "<tool_use_error>",
    )
    call(log, "Write", {"file_path": "/tmp/brief.md", "content": "Do it"}, 1600)
    call(log, "Bash", {"command": "codex exec < /tmp/brief.md"}, 400)
    return log, delegate(home, log, model)


def savings(**options):
    return delegation.savings(all_time=True, **options)


def test_a_saving(home):
    hand_over(home, "cheap")
    found = home.json("savings")
    # At the supervisor's prices: 0.1 x 10 + 0.9 x 1 + 0.02 x 50. At its own, a tenth of that.
    expected = {
        "at_supervisor_prices": 2.9,
        "delegated_cost": 0.29,
        "briefs_cost": 0.1,
        "denied_cost": 0.2,
    }
    assert {key: found[key] for key in (*expected, "saved")} == {**expected, "saved": 2.31}
    assert list(found["roles"]["delegate"].values()) == [100_000, 900_000, 0, 20_000, 0.29]
    assert list(found["roles"]["supervisor"].values()) == [4000, 0, 0, 9000, 0.49]
    assert [(d["model"], d["cost_per_100_lines"]) for d in found["delegates"]] == [("cheap", 0.145)]
    assert home.json("handoffs")["handoffs"][0]["cost"] == 0.29
    for command in ("savings", "report"):
        shown = home.run(command).stdout
        assert "saved about $2.31" in shown
        assert "API prices" in shown
    by_cost = home.report(metric="cost")
    assert (by_cost["delegate_cost"], by_cost["rate"]) == (0.29, pytest.approx(0.29 / 0.78))
    query = "SELECT round(sum(cost), 2) AS cost, sum(cache_read_tokens)::INT AS read FROM usage"
    assert home.json("sql", query) == [{"cost": 0.78, "read": 900_000}]
    for by in ("week", "project", "supervisor", "model"):
        assert sum(group["saved"] for group in savings(by=by)["groups"]) == pytest.approx(2.31)


def test_a_loss(home):
    hand_over(home, "dear")
    assert savings()["saved"] == pytest.approx(2.9 - 5.8 - 0.3)
    assert "cost about $3.20 more than it saved" in home.run("savings").stdout


def test_a_model_with_no_price_is_listed_and_is_not_free(home):
    hand_over(home, "homegrown-7b")
    found = savings()
    assert (found["saved"], found["roles"]["delegate"]["cost"]) == (None, None)
    assert (
        found["unpriced_models"]
        == home.report(metric="cost")["unpriced_models"]
        == ["homegrown-7b"]
    )
    assert "no price is known" in home.run("savings").stdout


def test_rejected_work_costs_and_saves_nothing(home):
    supervisor, rejected = hand_over(home, "cheap")
    accepted = delegate(home, home.claude(supervisor.at + timedelta(minutes=9)), "cheap")
    for log, verdict in ((rejected, "rejected"), (accepted, "accepted")):
        plan = TreeRun(log.cwd, True, True, tree=f"/trees/{verdict}", verdict=verdict)
        job = Job(verdict, "codex", log.cwd, log.at.timestamp() - 1, 9, 9, isolation=plan)
        job.logs, job.asked_by, job.ended = [str(log.path)], [supervisor.session], job.started + 2
        job.save()
    found = savings()
    assert (found["rejected_cost"], found["saved"]) == (0.29, pytest.approx(2.31 - 0.29))
    assert (found["delegates"][0]["accepted_share"], found["verified_runs"]) == (0.5, 2)
    assert "1 of 2 verified runs was accepted." in home.run("report").stdout
    assert [job["lines"] for job in home.json("jobs")["jobs"]] == [200, 200]


def test_a_subagent_is_set_against_its_own_supervisor(home):
    home.configure(PRICES + f'"{HAIKU}" = {{ input = 1, output = 5 }}')
    main = home.claude(ago(1))
    call(main, "Agent", {"prompt": "Do it"}, 2000)
    helper = home.claude(main.at, session=main.session, subagent="a", model=HAIKU)
    home.claude(main.at, model="dear").call("Read", {})
    call(helper, "Write", {"file_path": "a.py", "content": text(9)}, 10_000)
    assert savings()["saved"] == pytest.approx((0.01 + 0.5) - (0.001 + 0.05) - 0.1)


def test_a_fork_and_a_stream_count_once(home):
    first = home.claude(ago(1))
    reply(first, name="msg_one", input_tokens=7, output_tokens=1)
    savings()
    reply(first, name="msg_one", input_tokens=7, output_tokens=90)
    reply(home.claude(ago(1)), name="msg_one", input_tokens=7, output_tokens=90)
    assert list(savings()["roles"]["supervisor"].values())[:4] == [7, 0, 0, 90]


CACHED = {
    "input_tokens": 10_000,
    "cache_read_input_tokens": 100_000,
    "output_tokens": 1000,
    "cache_creation_input_tokens": 30_000,
    "cache_creation": {"ephemeral_1h_input_tokens": 20_000},
}
BEDROCK = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
LONG = {"input_tokens": 200_001, "output_tokens": 1000}


@pytest.mark.parametrize(
    ("model", "day", "usage", "dollars"),
    [
        ("claude-sonnet-4-5-20250929", "2026-01-05", CACHED, 0.03 + 0.03 + 0.0375 + 0.12 + 0.015),
        ("claude-sonnet-4-5@20250929", "2026-01-05", CACHED, 0.2325),
        (BEDROCK, "2026-01-05", CACHED, 0.2325 * 1.1),
        (f"arn:aws:bedrock:x:1:inference-profile/{BEDROCK}", "2026-01-05", CACHED, 0.2325 * 1.1),
        ("claude-opus-4-6", "2026-03-12", {**LONG, "input_tokens": 200_000}, 1 + 0.025),
        ("claude-opus-4-6", "2026-03-12", LONG, 2.00001 + 0.0375),
        ("claude-opus-4-6", "2026-03-13", LONG, 1.000005 + 0.025),
        ("claude-opus-4-6", "2026-03-13", {"server_tool_use": {"web_search_requests": 3}}, 0.03),
    ],
)
def test_list_prices_with_no_network(home, monkeypatch, model, day, usage, dollars):
    monkeypatch.setattr(socket.socket, "connect", None)
    monkeypatch.setattr(socket, "getaddrinfo", None)
    reply(home.claude(at(f"{day}T12:00"), model=model), **usage)
    assert savings()["roles"]["supervisor"]["cost"] == pytest.approx(dollars)


@pytest.mark.parametrize("options", [[], ["--anonymize"]])
def test_an_export_carries_usage_and_each_reply_counts_once(home, tmp_path, options):
    hand_over(home, "cheap")
    home.run("export", "--out", tmp_path / "a.parquet", *options)
    assert duckdb.sql(f"SELECT sum(lines), count(*) FROM '{tmp_path}/a.parquet'").fetchall() == [
        (200, 1)
    ]
    files = [
        str(tmp_path / "a.parquet"),
        shutil.copy(tmp_path / "a.parquet", f"{tmp_path}/b.parquet"),
    ]
    assert savings(include=files)["saved"] == 2.31
    table = json.loads(
        home.run("export", "--usage", "--format", "json", "--out", "-", *options).stdout
    )
    assert sum(row["output_tokens"] for row in table) == 29_000
    home.delete_logs()
    shutil.rmtree(home.own)
    found = savings(include=[*files, *map(str, RELEASED.glob("*.parquet"))], by="host")
    assert found["saved"] == 2.31
    assert found["exports_without_usage"] == 1
    assert len(found["groups"]) == 1
    assert home.report(include=files, metric="tokens")["delegate_tokens"] == 20_000


@pytest.mark.parametrize(("used", "in_banner"), [(41, False), (93, True)])
def test_quota(home, used, in_banner):
    write(home.claude(), 10)
    patch(log := home.codex(), 300)
    log.quota(99, 300, datetime.now(UTC) - timedelta(minutes=1))
    log.quota(used, 10080, datetime.now(UTC) + timedelta(hours=5, minutes=9))
    said = f"Codex has used {used}% of its weekly quota, which resets in 5h."
    assert [said in home.run(*command).stdout for command in (["savings"], ["gate", "status"])] == [
        True,
        True,
    ]
    assert len(home.json("gate", "status")["quotas"]) == 1
    assert ("quota" in home.banner()) == in_banner


def test_a_later_reading_replaces_the_kept_one(home):
    patch(log := home.codex(), 300)
    resets = datetime.now(UTC) + timedelta(hours=5)
    for used in (10, 35):
        log.quota(used, 10080, resets)
        assert f"used {used}% of its weekly" in home.run("savings").stdout


def test_with_no_logs_it_gives_a_next_step(home):
    assert "delegation doctor" in home.run("savings").stdout


def test_a_mistake_in_a_price_is_named(home):
    home.configure("[prices.cheap]\ninput = 1\nouput = 2")
    assert (
        "prices.cheap.ouput: unknown key; did you mean 'output'?"
        in home.run("savings", code=2).stderr
    )


@pytest.mark.parametrize("by", ["day", "session"])
def test_a_total_cost_is_rounded_once_however_it_is_grouped(home, by):
    home.configure('[prices]\n"claude-opus-*" = { input = 0.4, output = 1 }')
    for days in range(1, 6):
        reply(home.claude(ago(days)), input_tokens=1, output_tokens=0)
    found = home.json("report", "--all", "--metric", "cost", "--by", by)
    assert found["supervisor_cost"] == 0.000002
