"""The report: one record that the terminal, the page, JSON and CSV all show."""

from datetime import date

from msgspec import Struct

from delegation.config.metrics import METRICS
from delegation.gate import assessment
from delegation.gate.assessment import assess
from delegation.queries import uncounted
from delegation.queries.groupings import CALENDAR_GROUPINGS, GROUPINGS
from delegation.queries.ledger import Ledger
from delegation.queries.rate import (
    IN_RATE,
    SHARES,
    Selection,
    Totals,
    metric_rows_sql,
    ratio_sql,
    total_sql,
)
from delegation.queries.uncounted import Uncounted

FOR_REFERENCE = "reference"


class Group(Totals):
    key: str
    # For dates only. False where delegates wrote and no supervisor was there.
    supervisor_logs: bool | None = None
    # For sessions only: where and when each began.
    project: str | None = None
    day: str | None = None


class Sums(Struct):
    totals: Totals
    # The same rate without prose.
    code_rate: float | None
    # And without rejected work.
    accepted_rate: float | None
    median_daily_rate: float | None
    days: list[Group]
    groups: list[Group]
    channels: list[Group]


class OutsizedWrite(Struct):
    role: str
    kind: str
    key: str
    lines: int
    share: float


class Report(Struct):
    selection: Selection
    metric: str
    unit: str
    by: str
    sums: Sums
    dominant: list[OutsizedWrite]
    excluded_lines: dict[str, int]
    thresholds: assessment.Thresholds
    level: str
    uncounted: list[Uncounted]
    supervised_since: date | None
    # The models that the `cost` metric leaves out.
    unpriced: list[str]


def build(ledger: Ledger, selection: Selection, metric: str = "lines", by: str = "day") -> Report:
    unit, gate = METRICS[metric].unit, ledger.settings["gate"]
    summed = sums(ledger, selection, metric, by)
    rows = metric_rows_sql(metric, selection)
    counted = summed.totals if metric == "lines" else ledger.totals(selection)
    excluded = ledger.store.rows(f"""
        SELECT excluded, sum(lines)::BIGINT FROM ledger
        WHERE took_effect AND excluded <> '' AND {selection.sql()} GROUP BY ALL ORDER BY ALL
    """)
    dominant = _dominant(ledger, rows, summed) if unit == "lines" else []
    # The thresholds mean nothing for another unit, unless the gate itself goes by that.
    is_judged = unit == "lines" or metric == gate["metric"]
    level = assess(summed.totals.rate, counted.both_sides, gate) if is_judged else FOR_REFERENCE
    unknown = f"SELECT DISTINCT model FROM ({rows}) WHERE cost IS NULL ORDER BY 1"
    unpriced = (
        [model or "(unknown)" for (model,) in ledger.store.rows(unknown)] if unit == "cost" else []
    )
    found = (dominant, dict(excluded), gate, level, uncounted.tools_and_agents(ledger, selection))
    return Report(
        selection,
        metric,
        unit,
        by,
        summed,
        *found,
        _first_supervisor_day(ledger, selection),
        unpriced,
    )


def sums(ledger: Ledger, selection: Selection, metric: str = "lines", by: str = "day") -> Sums:
    unit, by_date, key = METRICS[metric].unit, by in CALENDAR_GROUPINGS, ledger.grouping(by)
    # The rows may be a company's, so they are made fewer before they are grouped in several ways.
    daily = f"""
        SELECT day, {"''" if by_date else key} AS key, role, channel, kind = 'prose' AS is_prose,
               verdict = 'rejected' AS is_rejected, sum(amount) AS amount
        FROM ({ledger.with_days(metric_rows_sql(metric, selection), selection.window)}) GROUP BY ALL
    """
    rows = ledger.store.rows(_parts(daily, by))
    parts: dict[str, list[Group]] = {"day": [], "group": [], "channel": []}
    for kind, name, without_prose, accepted, *figures in rows:
        if kind == "all":
            overall, others = Totals(*figures), (without_prose, accepted)
            continue
        group = Group(*[*figures, name])
        if kind == "day" or (kind == "group" and by_date):
            group.supervisor_logs = group.rate is not None or not group.unsupervised
        parts[kind].append(group)
    if by in ("session", "supervisor"):
        _place_sessions(ledger, metric_rows_sql(metric, selection), key, parts["group"], selection)
    channels = parts["channel"] if unit == "lines" else []
    days = parts["day"]
    groups = days if by == "day" else parts["group"]
    return Sums(overall, *others, _median_rate(days), days, groups, channels)


def _parts(dated: str, by: str) -> str:
    """Return a query for the totals of all, and of each day, group and channel."""
    by_date = by in CALENDAR_GROUPINGS
    keys = {"day": "day", "channel": "channel"}
    if by != "day":
        keys["group"] = GROUPINGS[by] if by_date else "key"
    kinds = " ".join(f"WHEN grouping({kind}_key) = 0 THEN '{kind}'" for kind in keys)
    named = ", ".join(f"({key})::VARCHAR AS {kind}_key" for kind, key in keys.items())
    names = ", ".join(f"{kind}_key" for kind in keys)
    shares = ", ".join(f"{total_sql(role)} AS {role}" for role in SHARES)
    return f"""
        SELECT kind, name, {ratio_sql("delegated_code", "typed_code")},
               {ratio_sql("delegated_accepted", "typed_accepted")},
               {ratio_sql("delegate", "supervisor")}, {", ".join(SHARES)}
        FROM (
            SELECT CASE {kinds} ELSE 'all' END AS kind, coalesce({names}) AS name,
                   sum(amount) AS size, {shares},
                   {total_sql("delegate", "NOT is_prose")} AS delegated_code,
                   {total_sql("supervisor", "NOT is_prose")} AS typed_code,
                   {total_sql("delegate", "NOT is_rejected")} AS delegated_accepted,
                   {total_sql("supervisor", "NOT is_rejected")} AS typed_accepted
            FROM (SELECT *, {named} FROM ({dated})) GROUP BY GROUPING SETS ((), {names}))
        ORDER BY if(kind = 'day' OR (kind = 'group' AND {by_date}), 0, -size), name
    """


def _median_rate(days: list[Group]) -> float | None:
    # Not by `statistics`, which every report would then have to import.
    rates = sorted(day.rate for day in days if day.rate is not None)
    return (rates[(len(rates) - 1) // 2] + rates[len(rates) // 2]) / 2 if rates else None


def _place_sessions(
    ledger: Ledger, rows: str, key: str, groups: list[Group], selection: Selection
) -> None:
    query = f"SELECT {key}, arg_min(project, (ts, project)), min(ts) FROM ({rows}) GROUP BY 1"
    begun = {name: (project, ts) for name, project, ts in ledger.store.rows(query)}
    for group in filter(lambda group: group.key, groups):
        group.project, ts = begun[group.key]
        group.day = selection.window.zone.day_of(ts).isoformat()


def _first_supervisor_day(ledger: Ledger, selection: Selection) -> date | None:
    starts = (ledger.attribution.first_supervised, selection.supervised_from)
    first = min(filter(None, starts), default=0)
    return selection.window.zone.day_of(first) if first else None


def _dominant(ledger: Ledger, rows: str, summed: Sums) -> list[OutsizedWrite]:
    """Find any single call or file that makes up over a third of a side."""
    delegate, supervisor = summed.totals.delegate, summed.totals.supervisor
    side = f"if(role = 'delegate', {delegate}, {supervisor})"
    # A call falls on one day, so the many calls need grouping only if a day is that large.
    has_large_day = any(
        3 * day.delegate > delegate or 3 * day.supervisor > supervisor for day in summed.days
    )
    kinds = {"call": "call_id", "file": "file"} if has_large_day else {"file": "file"}
    queries = (
        f"""SELECT role, '{kind}' AS kind, {key} AS key, sum(amount)::BIGINT AS lines,
                   sum(amount) / {side} AS share
            FROM ({rows}) WHERE {IN_RATE} AND {key} <> ''
            GROUP BY role, {key} HAVING 3 * sum(amount) > {side}"""
        for kind, key in kinds.items()
    )
    return ledger.store.records(
        OutsizedWrite, " UNION ALL ".join(queries) + " ORDER BY role, kind, share DESC, key"
    )
