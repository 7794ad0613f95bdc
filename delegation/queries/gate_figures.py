"""The figures that go into the snapshot."""

from collections.abc import Sequence
from datetime import timedelta
from typing import cast

from delegation.agents.adapter import COMMAND, MCP, SUBAGENT
from delegation.cache.snapshot import NO_LINES, Figures, Quota, Rates, Route, Supervisor
from delegation.config.metrics import LANDED
from delegation.queries import drift, uncounted
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection, gate_rows_sql, rate_sql, total_sql
from delegation.queries.window import Window, Zone

_MAX_ROUTES = 12
# Where no hand-off is known, a command is assumed.
_ROUTES = f"""
    SELECT max(ts), agent, arg_max(model, ts), arg_max(coalesce(tool, ''), ts), CASE
        WHEN handoff = thread AND thread <> session THEN '{SUBAGENT}'
        WHEN how IN ('{SUBAGENT}', '{MCP}') THEN how ELSE '{COMMAND}' END AS way
    FROM lines LEFT JOIN (SELECT agent, session, how, tool FROM origins) USING (agent, session)
    WHERE role = 'delegate' GROUP BY agent, way, model ORDER BY ALL DESC LIMIT {_MAX_ROUTES}
"""


def gate_window(ledger: Ledger) -> Window:
    return Window.of(Zone(ledger.settings["timezone"]), ledger.settings["gate"]["days"])


def rate_columns(window: str, earlier: str) -> str:
    """Return the SQL for the fields of `Rates`, from `gate_facts` that have a `today` column."""
    return f"""
        {rate_sql(f"judged AND {window}")}, {total_sql("delegate", f"counted AND {window}")},
        {total_sql("supervisor", f"counted AND {window}")}, {rate_sql(f"judged AND {earlier}")},
        {rate_sql("judged AND today")}, coalesce(sum(if(counted AND today, amount, 0)), 0)::BIGINT
    """


def rates_from(columns: Sequence[object]) -> Rates:
    return cast("Rates", dict(zip(NO_LINES, columns, strict=True)))


def figures(ledger: Ledger) -> Figures:
    """Work out all that the hooks need to know of the history."""
    gate, window = ledger.settings["gate"], gate_window(ledger)
    zone = window.zone
    before = Window.of(zone, gate["days"], until=zone.today() - timedelta(days=gate["days"]))
    bearing = f"ts < {window.ends} AND (ts >= {before.starts} OR role = 'delegate')"
    # The row with no project is for all of them.
    (_, last_delegated, last_typed, *overall), *others = ledger.store.rows(f"""
        SELECT project, coalesce(max(if(counted AND role = 'delegate', latest, 0)), 0),
               coalesce(max(if(counted AND role = 'supervisor', latest, 0)), 0),
               {rate_columns("now", "earlier")}
        FROM (SELECT project, role, judged, counted, {window.sql()} AS now,
                     {before.sql()} AS earlier, {Window.of(zone, 1).sql()} AS today,
                     sum(amount) AS amount, max(ts) AS latest
              FROM ({gate_rows_sql(gate["metric"], bearing)}) GROUP BY ALL)
        GROUP BY ROLLUP (project) ORDER BY project NULLS FIRST
    """)
    projects = {name: rates_from(columns) for name, _, _, *columns in others}
    projects = {name: rates for name, rates in projects.items() if rates != NO_LINES}
    folders, used = ledger.projects.folders(), _routes(ledger)
    quotas = _quotas(ledger, used)
    obstacle = _obstacle(ledger, window, {"delegate": last_delegated, "supervisor": last_typed})
    spent = sorted((q for q in quotas if q["used_percent"] >= 100), key=lambda q: q["resets"])
    return {
        "overall": rates_from(overall),
        "projects": projects,
        "folders": {folder: name for folder, name in folders.items() if name in projects},
        "references": {name: _reference(ledger, window, name) for name in gate["reference"]},
        "last_delegated": last_delegated / 1000,
        "last_delegated_in": {name: at / 1000 for name, at, *_ in others if name in projects},
        "routes": [route for _, route in used],
        "supervisors": _supervisors(ledger),
        "spent_until": {quota["agent"]: quota["resets"] for quota in spent},
        "quotas": quotas,
        "obstacle": obstacle,
    }


def _routes(ledger: Ledger) -> list[tuple[int, Route]]:
    """List the ways in which delegates wrote, each with the time of its last line."""
    return [
        (at, {"how": how, "agent": agent, "model": model, "tool": tool})
        for at, agent, model, tool, how in ledger.store.rows(_ROUTES)
    ]


def _supervisors(ledger: Ledger) -> list[Supervisor]:
    return [
        {
            "agent": agent,
            "model": model,
            "launch": launch,
            "originator": by,
            "client_version": version,
        }
        for agent, model, launch, by, version in ledger.attribution.supervisors
    ]


def _quotas(ledger: Ledger, used: list[tuple[int, Route]]) -> list[Quota]:
    """List the quotas, without a used-up one of an agent that has written since."""
    return [
        quota
        for quota in ledger.quotas
        if quota["used_percent"] < 100
        or not any(
            route["agent"] == quota["agent"] and at > quota["at"] * 1000 for at, route in used
        )
    ]


def _reference(ledger: Ledger, window: Window, metric: str) -> float | None:
    if metric != LANDED:
        return ledger.totals(Selection(window), metric).rate
    from delegation.queries.committed_lines import landed

    overall, _ = landed(ledger, Selection(window))
    return overall.rate


def _obstacle(ledger: Ledger, window: Window, last_lines: dict[str, int]) -> str:
    if any(lost.latest >= window.starts for lost in ledger.attribution.faults):
        return "a fault of ours kept a call from being counted; see `delegation doctor`"
    for work in uncounted.tools_and_agents(ledger, Selection(window)):
        if work.kind == uncounted.AGENT:
            return f"work went to {work.name}, whose lines cannot be counted"
    sighted = ledger.attribution.last_uncounted_event
    may_be_silent = any(sighted.get(role, 0) > at for role, at in last_lines.items())
    for sign in drift.signs(ledger, window.starts) if may_be_silent else ():
        if sign.zeroes_side:
            client = f"{sign.agent} {sign.client_version[:20]}".strip()
            drifted = f"{client} logs writes that yield no lines (format drift)"
            return f"{drifted}; see `delegation doctor`"
    return ""
