"""The JSON that commands print and the Python API returns. Its names are promised to users."""

from typing import TYPE_CHECKING

from msgspec import structs, to_builtins

from delegation.counting import COUNTING_VERSION
from delegation.queries.rate import MILLION, SHARES

if TYPE_CHECKING:
    from delegation.ingest.summary import ScanSummary
    from delegation.queries.check import CheckResult
    from delegation.queries.handoffs import Handoff, SessionEvidence
    from delegation.queries.metric_comparison import MetricComparison, MetricResult
    from delegation.queries.rate import Selection, Totals
    from delegation.queries.report import Group, Report
    from delegation.queries.savings import Savings
    from delegation.queries.top import LargeWrite, TypedFile

Document = dict[str, object]


def _scope(selection: Selection) -> Document:
    since, until, zone = selection.window
    window = to_builtins({"since": since, "until": until, "timezone": zone.name})
    return {"window": window, "project": selection.project}


def _amount(count: int, unit: str) -> float:
    return count / MILLION if unit == "cost" else count


def figures(totals: Totals, unit: str) -> Document:
    return {
        "rate": totals.rate,
        **{f"{role}_{unit}": _amount(getattr(totals, role), unit) for role in SHARES},
    }


def _group(group: Group, unit: str) -> Document:
    dated = {} if group.supervisor_logs is None else {"supervisor_logs": group.supervisor_logs}
    placed = {"project": group.project, "day": group.day} if group.day else {}
    return {"key": group.key, **figures(group, unit), **dated, **placed}


def report(answer: Report, scan: ScanSummary) -> Document:
    sums, unit, limits = answer.sums, answer.unit, answer.thresholds
    return {
        "schema": 1,
        "metric": answer.metric,
        "unit": unit,
        **_scope(answer.selection),
        **figures(sums.totals, unit),
        "code_rate": sums.code_rate if unit == "lines" else None,
        "accepted_rate": sums.accepted_rate if unit == "lines" else None,
        "median_daily_rate": sums.median_daily_rate,
        "by": answer.by,
        "groups": [_group(group, unit) for group in sums.groups],
        "days": [_group(day, unit) for day in sums.days],
        "channels": [_group(channel, unit) for channel in sums.channels],
        "dominant": to_builtins(answer.dominant),
        "excluded_lines": answer.excluded_lines,
        "supervisor_logs": {
            "since": to_builtins(answer.supervised_since),
            "days_without": sum(not day.supervisor_logs for day in sums.days),
        },
        "uncounted": to_builtins(answer.uncounted),
        **({"unpriced_models": answer.unpriced} if unit == "cost" else {}),
        "thresholds": {
            "warn_below": limits["warn_below"],
            "block_below": limits["block_below"],
            "min_lines": limits["min_lines"],
        },
        "scan": to_builtins(scan),
    }


def top(selection: Selection, writes: list[LargeWrite], files: list[TypedFile]) -> Document:
    return {"schema": 1, **_scope(selection), **to_builtins({"writes": writes, "files": files})}


def savings(answer: Savings) -> Document:
    fields = to_builtins(structs.replace(answer, selection=None))
    del fields["selection"], fields["verified"]
    return {
        "schema": 1,
        **_scope(answer.selection),
        **fields.pop("total"),
        **fields,
        "verified_runs": answer.verified.runs,
        "accepted_runs": answer.verified.accepted,
        "exports_without_usage": answer.selection.exports_without_usage,
    }


def handoffs(selection: Selection, listed: list[Handoff]) -> Document:
    return {"schema": 1, **_scope(selection), "handoffs": to_builtins(listed)}


def session(found: SessionEvidence) -> Document:
    origin = found.origin
    return {
        "schema": 1,
        "session": found.id,
        "agent": found.agent,
        "project": found.project,
        "role": found.parts[0].role,
        "launch": found.launch or None,
        "originator": found.originator or None,
        "parent": found.parent or None,
        "supervisor_session": origin.supervisor or None,
        "how": origin.how or None,
        "call": origin.call_id or None,
        "run": origin.run or None,
        "parts": to_builtins(found.parts),
    }


def _measured(metric: MetricResult) -> Document:
    fields = to_builtins(metric)
    fields |= {side: _amount(fields[side], metric.unit) for side in ("delegate", "other")}
    del fields["against"]
    return {metric.against if key == "other" else key: value for key, value in fields.items()}


def comparison(answer: MetricComparison) -> Document:
    metrics = {name: _measured(metric) for name, metric in answer.metrics.items()}
    days = to_builtins(answer.days)
    return {"schema": 1, **_scope(answer.selection), "metrics": metrics, "days": days}


def check(outcome: CheckResult) -> Document:
    return {
        "schema": 1,
        "result": outcome.result,
        "reason": outcome.reason,
        "min": outcome.minimum,
        "metric": outcome.metric,
        "counting_version": COUNTING_VERSION,
        "rate": outcome.rate,
        "delegate_lines": outcome.lines.delegate,
        "supervisor_lines": outcome.lines.supervisor,
        **_scope(outcome.selection),
        "delegate_command": outcome.delegate_command,
        "largest_writes": to_builtins(outcome.largest_writes),
    }
