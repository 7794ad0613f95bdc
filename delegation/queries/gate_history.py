"""What history says about the gate: what it would have denied, and what followed its words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple, cast

from delegation.config.settings import exclusions
from delegation.counting.writes import Write
from delegation.gate import tallies, verdict
from delegation.gate.roles import Author
from delegation.queries.gate_figures import gate_window
from delegation.queries.rate import facts, gate_facts, rate, total
from delegation.queries.window import Window

if TYPE_CHECKING:
    from delegation.gate.verdict import Rates
    from delegation.queries.ledger import Ledger

DAYS = 14
_FOLLOW_UP_MS = 30 * 60_000


class Rehearsal(NamedTuple):
    calls: int
    denied: int
    days_with_data: int
    delegate_lines: int
    supervisor_lines: int


def rehearse(ledger: Ledger) -> Rehearsal:
    """Put the last two weeks' calls to the verdict, each with the figures of its moment."""
    window, store, gate = gate_window(ledger), ledger.store, ledger.settings["gate"]
    both = gate_facts(gate["metric"], Window.of(window.zone, DAYS + gate["days"]).sql())
    store.db.execute(f"CREATE TEMP TABLE dated AS {ledger.define_days(both, window.zone)}")
    typed = f"FROM lines WHERE role = 'supervisor' AND {Window.of(window.zone, DAYS).sql()}"
    large = f"""SELECT call_id, min(ts) AS ts, any_value(project) AS project {typed}
                GROUP BY call_id HAVING sum(lines) > {gate["small_lines"]}"""
    # Each large call is joined to all that had been written in its window before it.
    same_project = "AND past.project = large.project" if gate["scope"] == "project" else ""
    store.db.execute(f"""
        CREATE TEMP TABLE large AS {ledger.define_days(large, window.zone)};
        CREATE TEMP VIEW daily AS
            SELECT day, project, role, judged, counted, sum(amount) AS amount
            FROM dated GROUP BY ALL;
        CREATE TEMP VIEW earlier AS
            SELECT call_id, role, judged, counted, true AS today, amount
            FROM large JOIN dated AS past
                ON past.day = large.day AND past.ts < large.ts {same_project}
            UNION ALL SELECT call_id, role, judged, counted, false, amount
            FROM large JOIN daily AS past
                ON past.day < large.day AND past.day > large.day - {gate["days"]} {same_project}
    """)
    writes = store.records(f"""
        SELECT * FROM (SELECT * {typed}) JOIN (
            SELECT call_id, {rate("judged")} AS rate, NULL AS previous_rate,
                   {total("delegate", "counted")} AS delegate_lines,
                   {total("supervisor", "counted")} AS supervisor_lines,
                   {rate("judged AND today")} AS today_rate,
                   coalesce(sum(amount) FILTER (counted AND today), 0) AS today_lines
            FROM earlier GROUP BY call_id) USING (call_id)
        ORDER BY ts, call_id
    """)
    every_day = ledger.define_days("FROM lines WHERE role <> 'independent'", window.zone)
    (summary,) = store.records(f"""
        SELECT (SELECT count(DISTINCT call_id) {typed}) AS calls,
               (SELECT count(DISTINCT day) FROM ({every_day})) AS days_with_data,
               (SELECT min(ts) FROM lines WHERE role = 'delegate') AS first_delegated,
               {total("delegate")} AS delegate_lines, {total("supervisor")} AS supervisor_lines
        FROM ({facts("lines", window.sql())})
    """)
    first_delegated = summary.pop("first_delegated")
    denials: dict[str, list[float]] = defaultdict(list)
    rules, excluding = ledger.settings["roles"], exclusions(ledger.settings)
    for _, rows in groupby(writes, key=lambda row: row["call_id"]):
        parts = list(rows)
        call, past = parts[0], denials[parts[0]["session"]]
        typed_parts = [
            Write(p["channel"], p["lines"], 0, (p["file"],), visible=p["visible"]) for p in parts
        ]
        size = verdict.size_of(
            typed_parts, excluding, call["cwd"], ledger.projects.roots[call["cwd"]]
        )
        situation = verdict.Situation(
            armed=True,
            ever_delegated=first_delegated is not None and first_delegated < call["ts"],
            capped=tallies.is_capped(past, gate["max_denials"], call["ts"] / 1000),
        )
        caller = Author(call["agent"], call["model"], call["subagent"], call["launch"])
        standing = cast("Rates", call)
        action, _ = verdict.decide(caller, rules, size, standing, gate, situation)
        if action == verdict.DENY and call["agent"] == "claude":
            past.append(call["ts"] / 1000)
    return Rehearsal(denied=sum(map(len, denials.values())), **summary)


def delegated_after(ledger: Ledger, moments: Sequence[tuple[float, str]]) -> list[int]:
    """Delegate lines in the half hour after each moment, in its folder's project if known."""
    rows = [(n, int(at * 1000), ledger.projects.name(cwd)) for n, (at, cwd) in enumerate(moments)]
    ledger.store.define("moments", "number INTEGER, starts BIGINT, place", rows)
    found = ledger.store.rows(f"""
        SELECT coalesce(sum(lines), 0)::BIGINT
        FROM moments LEFT JOIN (FROM lines WHERE role = 'delegate')
            ON ts BETWEEN starts AND starts + {_FOLLOW_UP_MS} AND place IN ('', project)
        GROUP BY number ORDER BY number
    """)
    return [lines for (lines,) in found]
