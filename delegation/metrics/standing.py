"""The figures that go into the snapshot."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, cast

from delegation.agents.findings import QUOTA
from delegation.metrics import drift
from delegation.metrics.catalog import LANDED
from delegation.metrics.rate import Selection, facts, gate_facts, rate, total
from delegation.metrics.window import Window, Zone
from delegation.policy.roles import DELEGATE, HEADLESS
from delegation.state.snapshot import NO_LINES

if TYPE_CHECKING:
    from delegation.metrics.ledger import Ledger
    from delegation.policy.verdict import Standing
    from delegation.state.snapshot import Figures

_MAX_HEADLESS_SESSIONS = 200


def gate_window(ledger: Ledger) -> Window:
    return Window.of(Zone(ledger.settings["timezone"]), ledger.settings["gate"]["days"])


def figures(ledger: Ledger) -> Figures:
    window, store = gate_window(ledger), ledger.store
    standings = _standings(ledger, window)
    overall = standings.pop(None, NO_LINES)
    ((last_delegated, headless),) = store.rows(f"""
        SELECT (SELECT coalesce(max(ts), 0) FROM lines WHERE role = 'delegate'),
               (SELECT list([session, model]) FROM (
                    SELECT session, arg_max(model, ts) AS model FROM main_models
                    WHERE session IN (SELECT session FROM contexts WHERE launch = '{HEADLESS}')
                    GROUP BY session ORDER BY max(ts) DESC LIMIT {_MAX_HEADLESS_SESSIONS}))
    """)
    return {
        "overall": overall,
        "projects": {str(name): standing for name, standing in standings.items()},
        "folders": {
            folder: name for folder, name in ledger.projects.folders().items() if name in standings
        },
        "references": {
            metric: _reference(ledger, Selection(window), metric)
            for metric in ledger.settings["gate"]["reference"]
        },
        "last_delegated": last_delegated / 1000,
        "headless": dict(headless or ()),
        "obstacle": _obstacle(ledger, window),
    }


def _standings(ledger: Ledger, window: Window) -> dict[str | None, Standing]:
    """By project, and under None for all of them."""
    gate, zone = ledger.settings["gate"], window.zone
    before = Window.of(zone, gate["days"], until=zone.today() - timedelta(days=gate["days"]))
    now, today = window.sql(), Window.of(zone, 1).sql()
    recent = f"({now} OR {before.sql()})"
    # With no supervisor lines, an earlier window may just have lost its logs: it gives no trend.
    rows = ledger.store.records(f"""
        SELECT project,
            {rate("judged AND now")} AS rate,
            {total("delegate", "counted AND now")} AS delegate_lines,
            {total("supervisor", "counted AND now")} AS supervisor_lines,
            nullif({rate("judged AND NOT now")}, 1) AS previous_rate,
            {rate("judged AND today")} AS today_rate,
            coalesce(sum(amount) FILTER (counted AND today), 0)::BIGINT AS today_lines
        FROM (SELECT project, role, judged, counted, {now} AS now, {today} AS today,
                     sum(amount) AS amount
              FROM ({gate_facts(gate["metric"], recent)}) GROUP BY ALL)
        GROUP BY ROLLUP (project)
    """)
    return {row.pop("project"): cast("Standing", row) for row in rows}


def _reference(ledger: Ledger, selection: Selection, metric: str) -> float | None:
    if metric == LANDED:
        from delegation.metrics.landed import landed

        return cast("float | None", landed(ledger, selection)["rate"])
    rows = facts(metric, selection.sql())
    return cast("float | None", ledger.store.rows(f"SELECT {rate()} FROM ({rows})")[0][0])


def _obstacle(ledger: Ledger, window: Window) -> str:
    for sign in drift.signs(ledger, window.starts):
        if sign["zeroes_side"]:
            return f"{drift.describe(sign)}; see `delegation doctor`"
        if sign["kind"] == QUOTA and sign["role"] == DELEGATE and sign["after_last_line"]:
            return f"{sign['agent']}'s quota is used up"
    return ""
