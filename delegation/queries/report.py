"""The report: one document that the terminal, the page, JSON and CSV all show."""

from datetime import date
from typing import Any, NamedTuple

from delegation.errors import UsageError
from delegation.queries.catalog import CALENDAR_GROUPINGS, GROUPINGS, METRICS
from delegation.queries.ledger import SLOT_MS, Ledger
from delegation.queries.rate import Selection, facts, figures, literal, rate

Document = dict[str, Any]

SCHEMA = 1


class Sums(NamedTuple):
    totals: Document
    days: list[Document]
    groups: list[Document]
    channels: list[Document]
    supervisor_logs: Document


def build(ledger: Ledger, selection: Selection, metric: str = "lines", by: str = "day") -> Document:
    unit, gate = METRICS[metric].unit, ledger.settings["gate"]
    summed = sums(ledger, selection, metric, by)
    excluded = ledger.store.rows(f"""
        SELECT excluded, sum(lines)::BIGINT FROM ledger
        WHERE took_effect AND excluded <> '' AND {selection.sql()} GROUP BY ALL ORDER BY ALL
    """)
    in_lines = unit == "lines"
    return {
        "schema": SCHEMA,
        "metric": metric,
        "unit": unit,
        "window": selection.window.describe(),
        "project": selection.project,
        **summed.totals,
        "by": by,
        "groups": summed.groups,
        "days": summed.days,
        "channels": summed.channels if in_lines else [],
        "dominant": _dominant(ledger, facts(metric, selection.sql()), summed) if in_lines else [],
        "excluded_lines": dict(excluded),
        "supervisor_logs": summed.supervisor_logs,
        "thresholds": {
            "warn_below": gate["warn_below"],
            "block_below": gate["block_below"],
            "min_lines": gate["min_lines"],
        },
    }


def sums(ledger: Ledger, selection: Selection, metric: str = "lines", by: str = "day") -> Sums:
    unit, by_date, key = METRICS[metric].unit, by in CALENDAR_GROUPINGS, GROUPINGS[by]
    if unit == "tokens" and ledger.has_exports:
        raise UsageError("exports hold no tokens, so --include cannot go with --metric tokens")
    if by == "host":
        key = f"coalesce(nullif(host, ''), {literal(ledger.host)})"
    # One pass over the rows, which may be a company's, leaves a smaller table for the rest.
    ledger.store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE slots AS
        SELECT ts // {SLOT_MS} * {SLOT_MS} AS ts, {"''" if by_date else key} AS key, role, channel,
               sum(amount)::BIGINT AS amount
        FROM ({facts(metric, selection.sql())}) GROUP BY ALL
    """)
    dated = ledger.define_days("FROM slots", selection.window.zone)
    first_day = _first_supervisor_day(ledger, selection, unit)
    covered = f"day >= '{first_day}'" if first_day else "false"
    # GROUPING gives a bit for each column that a row sums over.
    rows: dict[int, list[Document]] = {kind: [] for kind in (0b111, 0b011, 0b101, 0b110)}
    for row in ledger.store.records(f"""
        SELECT grouping(day, key, channel) AS kind, coalesce(day::VARCHAR, key, channel) AS name,
               {figures(unit)}, bool_or({covered}) AS supervisor_logs,
               {rate(covered)} AS covered_rate,
               median({rate(covered)}) FILTER (grouping(day) = 0) OVER () AS median
        FROM (SELECT day, {key if by_date else "key"} AS key, role, channel, sum(amount) AS amount
              FROM ({dated}) GROUP BY ALL)
        GROUP BY GROUPING SETS ((), day, key, channel)
        ORDER BY CASE WHEN grouping(day) = 0 OR (grouping(key) = 0 AND {by_date}) THEN 0
                 ELSE -sum(amount) END, name
    """):
        rows[row["kind"]].append(row)
    (overall,), days, groups, channels = rows.values()
    fields = ["rate", *(f"{role}_{unit}" for role in ("delegate", "supervisor", "independent"))]
    return Sums(
        {**{field: overall[field] for field in fields}, "median_daily_rate": overall["median"]},
        [_group(row, fields, is_date=True) for row in days],
        [_group(row, fields, by_date) for row in groups],
        [_group(row, fields) for row in channels],
        {
            "since": first_day.isoformat() if first_day else None,
            "days_without": sum(not day["supervisor_logs"] for day in days),
            "rate_since": overall["covered_rate"],
        },
    )


def _group(row: Document, fields: list[str], is_date: bool = False) -> Document:
    group = {"key": row["name"], **{field: row[field] for field in fields}}
    if is_date:
        group["supervisor_logs"] = row["supervisor_logs"]
        group["rate"] = group["rate"] if row["supervisor_logs"] else None
    return group


def _first_supervisor_day(ledger: Ledger, selection: Selection, unit: str) -> date | None:
    """Claude deletes its old logs and Codex does not, so earlier days would read 100%."""
    # A fork can hold calls that are older than the fork's own start.
    ((first_write,),) = ledger.store.rows("SELECT min(ts) FROM slots WHERE role = 'supervisor'")
    first = min(filter(None, (first_write, ledger.first_supervisor_log[unit])), default=0)
    return selection.window.zone.moment(first / 1000).date() if first else None


def _dominant(ledger: Ledger, rows: str, summed: Sums) -> list[Document]:
    """A single call or file that makes up over a third of a side."""
    totals, roles = summed.totals, ("delegate", "supervisor")
    side = f"if(role = 'delegate', {totals['delegate_lines']}, {totals['supervisor_lines']})"
    # A call falls on one day, so the many calls need grouping only if a day is that large.
    has_large_day = any(
        3 * day[f"{role}_lines"] > totals[f"{role}_lines"] for day in summed.days for role in roles
    )
    kinds = {"call": "call_id", "file": "file"} if has_large_day else {"file": "file"}
    queries = (
        f"""SELECT role, '{kind}' AS kind, {key} AS key, sum(amount)::BIGINT AS lines,
                   sum(amount) / {side} AS share
            FROM ({rows}) WHERE role <> 'independent' AND {key} <> ''
            GROUP BY role, {key} HAVING 3 * sum(amount) > {side}"""
        for kind, key in kinds.items()
    )
    return ledger.store.records(
        " UNION ALL ".join(queries) + " ORDER BY role, kind, share DESC, key"
    )
