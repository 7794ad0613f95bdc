"""The report as one self-contained page, with no script and nothing to load."""

import math
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from delegation.gate import quotas
from delegation.ingest.summary import ScanSummary
from delegation.queries.page import Details
from delegation.queries.report import Group, Report
from delegation.queries.scores import Trend
from delegation.views import html, money, wording

# Past this many days a bar would be under three pixels wide on a phone, so it becomes a week.
_MAX_DAILY_BARS = 92
_MAX_LABELS = 7
_MAX_ROWS = 8


class _Bar(NamedTuple):
    label: str
    group: Group


class _Chart(NamedTuple):
    period: str
    bars: list[_Bar]
    top: int
    label_every: int


def render(report: Report, details: Details, scan: ScanSummary) -> str:
    return html.render_template(
        "page.html",
        report=report,
        sums=report.sums,
        unit=report.unit,
        scan=scan,
        details=details,
        chart=_chart(report, details),
        wording=wording,
        money=money,
        quotas=quotas,
        spark=_spark,
        inside=_inside,
        amount=partial(wording.amount, unit=report.unit),
        max_rows=_MAX_ROWS,
    )


def _inside(file: str, project: str) -> str:
    """Return the path from the project's folder on, where that can be told."""
    return file.split(f"/{project}/", 1)[-1] or "(an inline program)"


def _spark(trend: Trend) -> list[tuple[float, float, str]]:
    """Place a trend's points from 0 to 1. With no values, a pass is high and all else low."""
    known = [value for value in trend.values if value is not None]
    low, high, last = min(known, default=0), max(known, default=0), max(1, len(trend.values) - 1)
    points = []
    for number, (status, value) in enumerate(zip(trend.statuses, trend.values, strict=True)):
        height = (
            float(status == "pass")
            if value is None
            else (value - low) / (high - low)
            if high > low
            else 0.5
        )
        points.append((round(number / last, 4), round(1 - height, 4), status))
    return points


def _chart(report: Report, details: Details) -> _Chart | None:
    """Make a bar for every day or week of the window, also those on which nothing was written."""
    days, (since, until, _) = report.sums.days, report.selection.window
    if not days:
        return None
    first, last = date.fromisoformat(days[0].key), date.fromisoformat(days[-1].key)
    if since and until and (until - since).days <= 366:
        first, last = since, until
    step = 1 if (last - first).days < _MAX_DAILY_BARS else 7
    first -= timedelta(days=first.weekday() if step == 7 else 0)
    groups = {group.key: group for group in (days if step == 1 else details.groups["week"])}
    bars = []
    for offset in range(0, (last - first).days + 1, step):
        day = first + timedelta(days=offset)
        group = groups.get(day.isoformat()) or Group(None, 0, 0, 0, 0, day.isoformat())
        bars.append(_Bar(f"{day.day} {day:%b}" if step == 1 else f"{day:%b ’%y}", group))
    top = _round_up(max(bar.group.both_sides for bar in bars))
    return _Chart("day" if step == 1 else "week", bars, top, math.ceil(len(bars) / _MAX_LABELS))


def _round_up(value: int) -> int:
    """Return the next round number whose half is round too."""
    scale: int = 10 ** max(0, len(str(value)) - 2)
    return next(
        n * scale for n in (2, 4, 10, 12, 16, 20, 30, 40, 50, 60, 80, 100) if n * scale >= value
    )
