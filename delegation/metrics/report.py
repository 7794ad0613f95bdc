"""The report: one document that the terminal, the page, JSON and CSV all show."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, Any

from delegation.metrics.catalog import CALENDAR_GROUPINGS, GROUPINGS, METRICS
from delegation.metrics.rate import Selection, facts, figures, literal, rate

if TYPE_CHECKING:
    from delegation.metrics.ledger import Ledger

Document = dict[str, Any]

SCHEMA = 1


def build(ledger: Ledger, selection: Selection, metric: str = "lines", by: str = "day") -> Document:
    unit, window = METRICS[metric].unit, selection.window
    rows = facts(metric, selection.sql())
    first_day = _first_supervisor_day(ledger, selection, metric)
    covered = f"day >= '{first_day}'" if first_day else "false"
    key = GROUPINGS[by]
    if by == "host":
        key = f"coalesce(nullif(host, ''), {literal(ledger.host)})"
    # One pass over the rows, which may be a company's, leaves a small table for the rest.
    ledger.store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE summed AS
        SELECT day, {key} AS key, role, channel, sum(amount) AS amount
        FROM ({ledger.define_days(rows, window.zone)}) GROUP BY ALL
    """)
    (totals,) = ledger.store.records(f"""
        SELECT {figures(unit)}, {rate(covered)} AS covered_rate,
            (SELECT median(rate) FROM (SELECT {rate(covered)} AS rate FROM summed GROUP BY day))
            AS median_daily_rate
        FROM summed
    """)
    covered_rate = totals.pop("covered_rate")
    days = _groups(ledger, "day::VARCHAR", unit, covered)
    groups = (
        days
        if by == "day"
        else _groups(ledger, "key", unit, covered if by in CALENDAR_GROUPINGS else "")
    )
    gate = ledger.settings["gate"]
    return {
        "schema": SCHEMA,
        "metric": metric,
        "unit": unit,
        "window": window.describe(),
        "project": selection.project,
        **totals,
        "by": by,
        "groups": groups,
        "days": days,
        "channels": _groups(ledger, "channel", unit) if unit == "lines" else [],
        "dominant": _dominant(ledger, rows, totals) if unit == "lines" else [],
        "excluded_lines": dict(
            ledger.store.rows(
                "SELECT excluded, sum(lines)::BIGINT FROM ledger WHERE took_effect"
                f" AND excluded <> '' AND {selection.sql()} GROUP BY ALL ORDER BY ALL"
            )
        ),
        "supervisor_logs": {
            "since": first_day.isoformat() if first_day else None,
            "days_without": sum(not day["supervisor_logs"] for day in days),
            "rate_since": covered_rate,
        },
        "thresholds": {
            "warn_below": gate["warn_below"],
            "block_below": gate["block_below"],
            "min_lines": gate["min_lines"],
        },
    }


def _groups(ledger: Ledger, key: str, unit: str, covered: str = "") -> list[Document]:
    """Figures by key. Given `covered`, the keys are dates, and one with no supervisor has no rate."""
    marked = f", bool_or({covered}) AS supervisor_logs" if covered else ""
    groups = ledger.store.records(f"""
        SELECT {key} AS key, {figures(unit)} {marked} FROM summed
        GROUP BY 1 ORDER BY {"1" if covered else "sum(amount) DESC, 1"}
    """)
    return [
        group if group.get("supervisor_logs", True) else {**group, "rate": None} for group in groups
    ]


def _first_supervisor_day(ledger: Ledger, selection: Selection, metric: str) -> date | None:
    """Claude deletes its old logs and Codex does not, so earlier days would read 100%."""
    unit = METRICS[metric].unit
    ((first_write,),) = ledger.store.rows(f"SELECT min(ts) FROM {unit} WHERE role = 'supervisor'")
    first = min(filter(None, (first_write, ledger.first_claude_log[unit])), default=0)
    return selection.window.zone.moment(first / 1000).date() if first else None


def _dominant(ledger: Ledger, rows: str, totals: Document) -> list[Document]:
    """A single call or file that makes up over a third of a side."""
    sides = f"CASE role WHEN 'delegate' THEN {totals['delegate_lines']} ELSE {totals['supervisor_lines']} END"
    return ledger.store.records(f"""
        SELECT role, if(grouping(call_id) = 0, 'call', 'file') AS kind,
               coalesce(call_id, file) AS key, sum(amount)::BIGINT AS lines,
               sum(amount) / {sides} AS share
        FROM ({rows}) WHERE role <> 'independent'
        GROUP BY GROUPING SETS ((role, call_id), (role, file))
        HAVING 3 * sum(amount) > {sides} AND coalesce(call_id, file) <> ''
        ORDER BY role, kind, share DESC, key
    """)
