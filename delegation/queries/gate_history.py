"""What history says about the gate: what it would have denied, and what followed its words."""

from collections.abc import Sequence

from delegation.counting.writes import Write
from delegation.gate.arming import DAYS_REPLAYED, PastCall, PastUsage
from delegation.queries.gate_figures import gate_window, rate_columns, rates_from
from delegation.queries.ledger import Ledger
from delegation.queries.rate import IN_RATE, Selection, gate_rows_sql
from delegation.queries.window import Window

_FOLLOW_UP_MS = 30 * 60_000


def past_usage(ledger: Ledger) -> PastUsage:
    window = gate_window(ledger)
    typed = (
        f"FROM lines WHERE role = 'supervisor' AND {Window.of(window.zone, DAYS_REPLAYED).sql()}"
    )
    every_day = ledger.with_days(f"FROM lines WHERE {IN_RATE}", Window(None, None, window.zone))
    ((calls, days),) = ledger.store.rows(f"""
        SELECT (SELECT count(DISTINCT call_id) {typed}), count(DISTINCT day) FROM ({every_day})
    """)
    totals = ledger.totals(Selection(window))
    return PastUsage(calls, days, totals.delegate, totals.supervisor, _large_calls(ledger, typed))


def _large_calls(ledger: Ledger, typed: str) -> list[PastCall]:
    zone, store, gate = gate_window(ledger).zone, ledger.store, ledger.settings["gate"]
    bearing = Window.of(zone, DAYS_REPLAYED + gate["days"])
    both = gate_rows_sql(gate["metric"], bearing.sql())
    store.db.execute(
        f"CREATE OR REPLACE TEMP TABLE dated_facts AS {ledger.with_days(both, bearing)}"
    )
    large = f"""SELECT call_id, min(ts) AS ts, any_value(project) AS project {typed}
                GROUP BY call_id HAVING sum(lines) > {gate["small_lines"]}"""
    # Each large call is joined to all that had been written in its window before it.
    same_project = "AND past.project = large.project" if gate["scope"] == "project" else ""
    store.db.execute(f"CREATE OR REPLACE TEMP TABLE large AS {ledger.with_days(large, bearing)}")
    rows = store.rows(f"""
        WITH daily AS (
            SELECT day, project, role, judged, counted, sum(amount) AS amount
            FROM dated_facts GROUP BY ALL),
        earlier AS (
            SELECT call_id, role, judged, counted, true AS today, amount
            FROM large JOIN dated_facts AS past
                ON past.day = large.day AND past.ts < large.ts {same_project}
            UNION ALL SELECT call_id, role, judged, counted, false, amount
            FROM large JOIN daily AS past
                ON past.day < large.day AND past.day > large.day - {gate["days"]} {same_project}),
        figures AS (SELECT call_id, {rate_columns("true", "false")} FROM earlier GROUP BY call_id)
        SELECT call_id, ts, session, cwd, channel, added, file,
               visible, figures.* EXCLUDE (call_id)
        FROM (SELECT * {typed}) JOIN figures USING (call_id) ORDER BY ts, call_id
    """)
    first_delegated = store.value("SELECT min(ts) FROM lines WHERE role = 'delegate'")
    calls: dict[str, PastCall] = {}
    for call_id, ts, session, cwd, channel, added, file, visible, *columns in rows:
        if call_id not in calls:
            root = ledger.projects.roots[cwd]
            delegated = first_delegated is not None and first_delegated < ts
            calls[call_id] = PastCall(
                ts / 1000, session, cwd, root, [], rates_from(columns), delegated
            )
        calls[call_id].writes.append(Write(channel, added, 0, (file,), visible=visible))
    return list(calls.values())


def delegated_after(ledger: Ledger, moments: Sequence[tuple[float, str]]) -> list[int]:
    """Count delegate lines in the half hour after each moment, in its project if that is known."""
    rows = [(n, int(at * 1000), ledger.projects.name(cwd)) for n, (at, cwd) in enumerate(moments)]
    ledger.store.define("moments", "number INTEGER, starts BIGINT, place", rows)
    found = ledger.store.rows(f"""
        SELECT coalesce(sum(lines), 0)::BIGINT
        FROM moments LEFT JOIN (FROM lines WHERE role = 'delegate')
            ON ts BETWEEN starts AND starts + {_FOLLOW_UP_MS} AND place IN ('', project)
        GROUP BY number ORDER BY number
    """)
    return [lines for (lines,) in found]
