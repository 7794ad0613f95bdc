"""`doctor`'s checks on the number itself."""

from __future__ import annotations

import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import orjson

from delegation.agents import registry as agents
from delegation.agents.collector import QUOTA
from delegation.agents.listing import Listing
from delegation.cache import positions
from delegation.cache.positions import Position
from delegation.doctor.result import FAIL, PASS, WARN, Check
from delegation.history import schema
from delegation.ingest import background, tracing
from delegation.ingest.reading import Reading, Task
from delegation.phrases import percent, plural, storable
from delegation.queries import drift
from delegation.queries.rate import Selection, facts, figures

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger

_SECOND_RUN_SECONDS = 1.0
_SECONDS_PER_LOG = 0.0001
_RECENT_CALLS = 200
_REPORT_IT = "Please report this, with the client's version."


def sides(ledger: Ledger, selection: Selection) -> Iterator[Check]:
    (now,) = ledger.store.records(f"SELECT {figures()} FROM ({facts('lines', selection.sql())})")
    (ever,) = ledger.store.records(f"SELECT {figures()} FROM ({facts('lines')})")
    counts = f"{now['delegate_lines']:,} delegate and {now['supervisor_lines']:,} supervisor lines"
    empty = [role for role in ("delegate", "supervisor") if not now[f"{role}_lines"]]
    if not empty:
        yield Check("both sides", PASS, f"{counts} in the window")
    else:
        step = "Check the log folders below, and that the delegate is not run with --ephemeral."
        if now["independent_lines"] and empty == ["delegate"]:
            step = (
                "There are independent lines. If a program drove that agent, add a [[roles]] rule."
            )
        never = any(not ever[f"{role}_lines"] for role in empty)
        yield Check("both sides", FAIL if never else WARN, f"{counts} in the window", step)
    rate = ever["rate"] if now["rate"] is None else now["rate"]
    if rate is not None and 0.005 < rate < 0.995:
        yield Check("rate not stuck", PASS, percent(rate))
    else:
        step = "If that is not how you work, `delegation report --by agent` shows what is missing."
        stuck = ever["rate"] in (0, 1)
        yield Check("rate not stuck", FAIL if stuck else WARN, f"the rate is {percent(rate)}", step)


def fresh_read(ledger: Ledger) -> Check:
    """Read every log with no cache, and compare each call with the history, which is still held."""
    store, roots, known = ledger.store, agents.roots(ledger.settings), positions.load().logs
    tasks = [
        Task(agent, path, Position(signature), False, False)
        for path, (agent, signature) in Listing(roots).logs.items()
    ]
    packs = defaultdict(list)
    with closing(Reading(tasks, parallel=True)) as reading:
        for batch in reading:
            for table, pack in batch.packs.items():
                packs[table].append(pack)
    store.stage(packs, list(schema.STAGED))
    # A log that grew during this check holds calls that the history cannot have yet.
    moving = [
        (storable(path),)
        for path, (_, signature) in Listing(roots).logs.items()
        if (position := known.get(os.fsencode(path))) and position.signature != signature
    ]
    store.define("moving", "log", moving)
    copies = """
        SELECT log, call_id, ts, from_event, part, channel, paths, added, removed,
               coalesce(level >= needs, false) AS took_effect
        FROM {0}typed JOIN {0}contexts USING (context) LEFT JOIN (
            SELECT agent, call_id, max(level) AS level FROM {0}outcomes GROUP BY ALL
        ) USING (agent, call_id) WHERE log NOT IN (FROM moving)
    """
    # A result that has left the logs still counts, so the history may know of more effects.
    ((calls, wrong),) = store.rows(f"""
        WITH fresh AS ({copies.format("new_")}),
             stored AS (FROM ({copies.format("")}) SEMI JOIN fresh USING (log, call_id))
        SELECT count(DISTINCT call_id), count(DISTINCT call_id) FILTER (
            fresh.took_effect IS NULL OR stored.took_effect IS NULL
            OR fresh.took_effect > stored.took_effect)
        FROM fresh FULL JOIN stored
            USING (log, call_id, ts, from_event, part, channel, paths, added, removed)
    """)
    if wrong:
        step = "Run `delegation cache clear`, which makes the next report read every log again."
        return Check(
            "fresh read",
            FAIL,
            f"{wrong:,} of {plural(calls, 'call')} differ from the history",
            step,
        )
    return Check(
        "fresh read",
        PASS,
        f"{plural(calls, 'call')} in {plural(len(tasks), 'log')} match the history",
    )


def second_run(files: int) -> Check:
    """Time a whole process, as a user would."""
    command = background.python("delegation", "report", "--json")
    budget = _SECOND_RUN_SECONDS + files * _SECONDS_PER_LOG
    for _ in range(2):
        began = time.perf_counter()
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        took = time.perf_counter() - began
        if done.returncode:
            return Check("second run", FAIL, "`delegation report` failed", "Run it to see why.")
    scan = orjson.loads(done.stdout)["scan"]
    detail = f"{took:.2f} s of a {budget:.1f} s budget, {scan['bytes_read']:,} bytes of logs read"
    if scan["misses"] and scan["misses"] == scan["files"]:
        return Check(
            "second run", FAIL, detail, "Make the cache folder writable (`delegation cache`)."
        )
    if took > budget:
        return Check("second run", WARN, detail, "Try again when the machine is idle.")
    return Check("second run", PASS, detail)


def recent_calls(ledger: Ledger) -> list[tuple[str, str, int]]:
    return ledger.store.rows(f"""
        SELECT log, call_id, sum(lines)::BIGINT FROM ledger WHERE agent = 'claude'
        GROUP BY ALL ORDER BY max(ts) DESC LIMIT {_RECENT_CALLS}
    """)


def hook_agreement(recent: list[tuple[str, str, int]]) -> Check:
    """Give the real hook process recent calls, and compare its counts with the history's."""
    by_log: dict[str, dict[str, int]] = defaultdict(dict)
    for log, call_id, lines in recent:
        by_log[log][call_id] = lines
    inputs, expected = [], []
    for log, counts in by_log.items():
        for call_id, call in tracing.trace("claude", log, set(counts)).items():
            inputs.append({"tool_name": call.tool, "tool_input": call.fields, "cwd": call.cwd})
            expected.append(counts[call_id])
    if not inputs:
        return Check(
            "hook agrees", WARN, "no Claude call to try", "Run this again after a session."
        )
    command = background.python("delegation.hook", "measure")
    done = subprocess.run(command, input=orjson.dumps({"calls": inputs}), capture_output=True)
    measured = orjson.loads(done.stdout)["lines"] if done.stdout else [None] * len(inputs)
    if wrong := sum(got != lines for got, lines in zip(measured, expected, strict=True)):
        detail = f"the hook and the meter differ on {wrong:,} of {plural(len(inputs), 'call')}"
        return Check("hook agrees", FAIL, detail, "Run `delegation gate disarm`. " + _REPORT_IT)
    return Check(
        "hook agrees", PASS, f"same count as the meter on {plural(len(inputs), 'recent call')}"
    )


def client_versions(ledger: Ledger) -> Check:
    versions = ledger.store.rows("""
        SELECT agent, arg_max(client_version, log_started), count(DISTINCT client_version)
        FROM contexts WHERE client_version <> '' GROUP BY ALL ORDER BY ALL
    """)
    seen = [
        f"{agent} {latest}" + (f" and {count - 1} more" if count > 1 else "")
        for agent, latest, count in versions
    ]
    return Check("client versions", PASS, "; ".join(seen) or "none logged")


def format_drift(ledger: Ledger, selection: Selection) -> Check:
    signs = [sign for sign in drift.signs(ledger, selection.window.starts) if sign["kind"] != QUOTA]
    if not signs:
        return Check("format drift", PASS, "no unknown writing tool, and no write without lines")
    detail = "; ".join(map(_describe_sign, signs))
    step = "Upgrade delegation; it reads the logs again when its counting changes. " + _REPORT_IT
    return Check(
        "format drift", FAIL if any(s["zeroes_side"] for s in signs) else WARN, detail, step
    )


def _describe_sign(sign: dict[str, Any]) -> str:
    silent = sign["silent_sessions"]
    where = f", in {plural(silent, 'session')} with no lines" if silent else ""
    return (
        " ".join(filter(None, (sign["agent"], sign["client_version"], sign["kind"], sign["tool"])))
        + where
    )
