"""The report: one document that the terminal, the page, JSON and CSV all show."""

from __future__ import annotations

from datetime import date
from typing import Any

from delegation.metrics.catalog import CALENDAR_GROUPINGS, GROUPINGS, METRICS
from delegation.metrics.ledger import SLOT_MS, Ledger
from delegation.metrics.rate import Selection, facts, figures, literal, rate

Document = dict[str, Any]

SCHEMA = 1


def build(ledger: Ledger, selection: Selection, metric: str = "lines", by: str = "day") -> Document:
    unit, window = METRICS[metric].unit, selection.window
    rows = facts(metric, selection.sql())
    key = GROUPINGS[by]
    if by == "host":
        key = f"coalesce(nullif(host, ''), {literal(ledger.host)})"
    by_date = by in CALENDAR_GROUPINGS
    # One pass over the rows, which may be a company's, leaves a small table for the rest.
    ledger.store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE slots AS
        SELECT ts // {SLOT_MS} * {SLOT_MS} AS ts, {"''" if by_date else key} AS key, role, channel,
               sum(amount)::BIGINT AS amount
        FROM ({rows}) GROUP BY ALL
    """)
    ledger.store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE summed AS
        SELECT day, {key if by_date else "key"} AS key, role, channel, sum(amount) AS amount
        FROM ({ledger.define_days("FROM slots", window.zone)}) GROUP BY ALL
    """)
    first_day = _first_supervisor_day(ledger, selection, unit)
    covered = f"day >= '{first_day}'" if first_day else "false"
    # GROUPING gives a bit for each column that a row sums over.
    sums: dict[int, list[Document]] = {kind: [] for kind in (0b111, 0b011, 0b101, 0b110)}
    for row in ledger.store.records(f"""
        SELECT grouping(day, key, channel) AS kind, coalesce(day::VARCHAR, key, channel) AS name,
               {figures(unit)}, bool_or({covered}) AS supervisor_logs,
               {rate(covered)} AS covered_rate,
               median({rate(covered)}) FILTER (grouping(day) = 0) OVER () AS median
        FROM summed GROUP BY GROUPING SETS ((), day, key, channel)
        ORDER BY CASE WHEN grouping(day) = 0 OR (grouping(key) = 0 AND {by_date}) THEN 0
                 ELSE -sum(amount) END, name
    """):
        sums[row["kind"]].append(row)
    (overall,), by_day, by_key, by_channel = sums.values()
    fields = ["rate", *(f"{role}_{unit}" for role in ("delegate", "supervisor", "independent"))]
    totals = {field: overall[field] for field in fields}
    days = [_group(row, fields, is_date=True) for row in by_day]
    gate = ledger.settings["gate"]
    return {
        "schema": SCHEMA,
        "metric": metric,
        "unit": unit,
        "window": window.describe(),
        "project": selection.project,
        **totals,
        "median_daily_rate": overall["median"],
        "by": by,
        "groups": [_group(row, fields, by_date) for row in by_key],
        "days": days,
        "channels": [_group(row, fields) for row in by_channel] if unit == "lines" else [],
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
            "rate_since": overall["covered_rate"],
        },
        "thresholds": {
            "warn_below": gate["warn_below"],
            "block_below": gate["block_below"],
            "min_lines": gate["min_lines"],
        },
    }


def _group(row: Document, fields: list[str], is_date: bool = False) -> Document:
    group = {"key": row["name"], **{field: row[field] for field in fields}}
    if is_date:
        group["supervisor_logs"] = row["supervisor_logs"]
        group["rate"] = group["rate"] if row["supervisor_logs"] else None
    return group


def _first_supervisor_day(ledger: Ledger, selection: Selection, unit: str) -> date | None:
    """Claude deletes its old logs and Codex does not, so earlier days would read 100%."""
    ((first_write,),) = ledger.store.rows("SELECT min(ts) FROM slots WHERE role = 'supervisor'")
    first = min(filter(None, (first_write, ledger.first_supervisor_log[unit])), default=0)
    return selection.window.zone.moment(first / 1000).date() if first else None


def _dominant(ledger: Ledger, rows: str, totals: Document) -> list[Document]:
    """A single call or file that makes up over a third of a side."""
    sides = f"if(role = 'delegate', {totals['delegate_lines']}, {totals['supervisor_lines']})"
    return ledger.store.records(f"""
        SELECT role, if(grouping(call_id) = 0, 'call', 'file') AS kind,
               coalesce(call_id, file) AS key, sum(amount)::BIGINT AS lines,
               sum(amount) / {sides} AS share
        FROM ({rows}) WHERE role <> 'independent'
        GROUP BY GROUPING SETS ((role, call_id), (role, file))
        HAVING 3 * sum(amount) > {sides} AND coalesce(call_id, file) <> ''
        ORDER BY role, kind, share DESC, key
    """)
