"""The figures that go into the snapshot."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, cast

from delegation import agents
from delegation.agents.adapter import DELEGATE
from delegation.agents.rows import QUOTA
from delegation.cache.snapshot import NO_LINES
from delegation.queries import drift, uncounted
from delegation.queries.catalog import LANDED
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection, gate_facts, rate, total
from delegation.queries.window import Window, Zone

if TYPE_CHECKING:
    from delegation.cache.snapshot import Figures, Rates

_MAX_HEADLESS_SESSIONS = 200


def gate_window(ledger: Ledger) -> Window:
    return Window.of(Zone(ledger.settings["timezone"]), ledger.settings["gate"]["days"])


def rate_columns(window: str, earlier: str) -> str:
    """The fields of `Rates`, from `gate_facts` that have a `today` column."""
    return f"""
        {rate(f"judged AND {window}")}, {total("delegate", f"counted AND {window}")},
        {total("supervisor", f"counted AND {window}")}, {rate(f"judged AND {earlier}")},
        {rate("judged AND today")}, coalesce(sum(amount) FILTER (counted AND today), 0)::BIGINT
    """


def rates_from(columns: Sequence[object]) -> Rates:
    return cast("Rates", dict(zip(NO_LINES, columns, strict=True)))


def figures(ledger: Ledger) -> Figures:
    """The history must be held."""
    gate, window = ledger.settings["gate"], gate_window(ledger)
    zone = window.zone
    before = Window.of(zone, gate["days"], until=zone.today() - timedelta(days=gate["days"]))
    # The row with no project is for all of them.
    (_, last_delegated, *overall), *others = ledger.store.rows(f"""
        SELECT project, coalesce(max(latest) FILTER (counted AND role = 'delegate'), 0),
               {rate_columns("now", "earlier")}
        FROM (SELECT project, role, judged, counted, {window.sql()} AS now,
                     {before.sql()} AS earlier, {Window.of(zone, 1).sql()} AS today,
                     sum(amount) AS amount, max(ts) AS latest
              FROM ({gate_facts(gate["metric"], f"ts < {window.ends}")}) GROUP BY ALL)
        GROUP BY ROLLUP (project) ORDER BY project NULLS FIRST
    """)
    projects = {name: rates_from(columns) for name, _, *columns in others}
    projects = {name: rates for name, rates in projects.items() if rates != NO_LINES}
    folders = ledger.projects.folders()
    return {
        "overall": rates_from(overall),
        "projects": projects,
        "folders": {folder: name for folder, name in folders.items() if name in projects},
        "references": {name: _reference(ledger, window, name) for name in gate["reference"]},
        "last_delegated": last_delegated / 1000,
        "headless": _headless_models(ledger),
        "obstacle": _obstacle(ledger, window),
    }


def _headless_models(ledger: Ledger) -> dict[str, str]:
    launches = [agent.headless_launch for agent in agents.every() if agent.headless_launch]
    query = f"""
        SELECT session, arg_max(model, ts) FROM main_models
        WHERE session IN (SELECT session FROM contexts WHERE launch IN {launches})
        GROUP BY session ORDER BY max(ts) DESC LIMIT {_MAX_HEADLESS_SESSIONS}
    """
    return dict(ledger.store.rows(query))


def _reference(ledger: Ledger, window: Window, metric: str) -> float | None:
    if metric != LANDED:
        return ledger.totals(Selection(window), metric).rate
    from delegation.queries.landed import landed

    overall, _ = landed(ledger, Selection(window))
    return overall.rate


def _obstacle(ledger: Ledger, window: Window) -> str:
    if any(lost.latest >= window.starts for lost in ledger.faults):
        return "a fault of ours kept a call from being counted; see `delegation doctor`"
    for work in uncounted.seen(ledger, Selection(window)):
        if work.kind == uncounted.AGENT:
            return f"work went to {work.name}, whose lines cannot be counted"
    for sign in drift.signs(ledger, window.starts):
        if sign.zeroes_side:
            client = f"{sign.agent} {sign.client_version[:20]}".strip()
            drifted = f"{client} logs writes that yield no lines (format drift)"
            return f"{drifted}; see `delegation doctor`"
        if sign.kind == QUOTA and sign.role == DELEGATE and sign.after_last_line:
            return f"{sign.agent}'s quota is used up"
    return ""
