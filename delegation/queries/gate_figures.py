"""The figures that go into the snapshot."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any, cast

from delegation.agents.collector import QUOTA
from delegation.cache.snapshot import NO_LINES
from delegation.gate.roles import DELEGATE, HEADLESS
from delegation.queries import drift
from delegation.queries.catalog import LANDED
from delegation.queries.rate import Selection, facts, gate_facts, rate, total
from delegation.queries.window import Window, Zone

if TYPE_CHECKING:
    from delegation.cache.snapshot import Figures
    from delegation.gate.verdict import Rates
    from delegation.queries.ledger import Ledger

_MAX_HEADLESS_SESSIONS = 200


def gate_window(ledger: Ledger) -> Window:
    return Window.of(Zone(ledger.settings["timezone"]), ledger.settings["gate"]["days"])


def figures(ledger: Ledger) -> Figures:
    window, store = gate_window(ledger), ledger.store
    rows = _standings(ledger, window)
    last_delegated = max(row.pop("last_delegated") or 0 for row in rows)
    standings = {row.pop("project"): cast("Rates", row) for row in rows}
    overall = standings.pop(None)
    standings = {name: standing for name, standing in standings.items() if standing != NO_LINES}
    headless = store.rows(f"""
        SELECT session, arg_max(model, ts) FROM main_models
        WHERE session IN (SELECT session FROM contexts WHERE launch = '{HEADLESS}')
        GROUP BY session ORDER BY max(ts) DESC LIMIT {_MAX_HEADLESS_SESSIONS}
    """)
    return {
        "overall": overall,
        "projects": standings,
        "folders": {
            folder: name for folder, name in ledger.projects.folders().items() if name in standings
        },
        "references": {
            metric: _reference(ledger, Selection(window), metric)
            for metric in ledger.settings["gate"]["reference"]
        },
        "last_delegated": last_delegated / 1000,
        "headless": dict(headless),
        "obstacle": _obstacle(ledger, window),
    }


def _standings(ledger: Ledger, window: Window) -> list[dict[str, Any]]:
    """A row for each project, and one with no project for all of them."""
    gate, zone = ledger.settings["gate"], window.zone
    before = Window.of(zone, gate["days"], until=zone.today() - timedelta(days=gate["days"]))
    # With no supervisor lines, an earlier window may just have lost its logs: it gives no trend.
    return ledger.store.records(f"""
        SELECT project,
            {rate("judged AND now")} AS rate,
            {total("delegate", "counted AND now")} AS delegate_lines,
            {total("supervisor", "counted AND now")} AS supervisor_lines,
            nullif({rate("judged AND earlier")}, 1) AS previous_rate,
            {rate("judged AND today")} AS today_rate,
            coalesce(sum(amount) FILTER (counted AND today), 0)::BIGINT AS today_lines,
            max(latest) FILTER (counted AND role = 'delegate') AS last_delegated
        FROM (SELECT project, role, judged, counted, {window.sql()} AS now,
                     {before.sql()} AS earlier, {Window.of(zone, 1).sql()} AS today,
                     sum(amount) AS amount, max(ts) AS latest
              FROM ({gate_facts(gate["metric"], f"ts < {window.ends}")}) GROUP BY ALL)
        GROUP BY ROLLUP (project)
    """)


def _reference(ledger: Ledger, selection: Selection, metric: str) -> float | None:
    if metric == LANDED:
        from delegation.queries.landed import landed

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
