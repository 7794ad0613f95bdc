"""The report as one self-contained page, with no script and nothing to load."""

import math
from datetime import date, timedelta
from importlib import resources
from typing import Any

import jinja2

from delegation.phrases import percent, plural, printable, threshold
from delegation.views import wording
from delegation.views.wording import Document

# Past this many days a bar would be under three pixels wide on a phone, so it becomes a week.
_MAX_DAILY_BARS = 92
_MAX_LABELS = 7
_MAX_ROWS = 8


def render(report: Document) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"percent": percent, "threshold": threshold, "plural": plural}
    environment.filters["number"] = "{:,}".format
    environment.filters["both_sides"] = lambda group, unit: sum(wording.amounts(group, unit)[:2])
    package = resources.files(__package__)
    template = environment.from_string(package.joinpath("page.html").read_text("utf-8"))
    return template.render(
        report=report,
        unit=report["unit"],
        details=report["details"],
        chart=_chart(report),
        wording=wording,
        max_rows=_MAX_ROWS,
        style=package.joinpath("page.css").read_text("utf-8"),
    )


def _chart(report: Document) -> dict[str, Any] | None:
    """A bar for every day or week of the window, also those on which nothing was written."""
    days, window = report["days"], report["window"]
    if not days:
        return None
    first, last = (date.fromisoformat(day["key"]) for day in (days[0], days[-1]))
    if window["since"] and window["until"]:
        since, until = date.fromisoformat(window["since"]), date.fromisoformat(window["until"])
        first, last = (since, until) if (until - since).days <= 366 else (first, last)
    step = 1 if (last - first).days < _MAX_DAILY_BARS else 7
    first -= timedelta(days=first.weekday() if step == 7 else 0)
    groups = {g["key"]: g for g in (days if step == 1 else report["details"]["groups"]["week"])}
    bars: list[dict[str, Any]] = []
    for offset in range(0, (last - first).days + 1, step):
        day = first + timedelta(days=offset)
        group = groups.get(day.isoformat())
        delegate, supervisor, _ = wording.amounts(group, report["unit"]) if group else (0, 0, 0)
        bars.append(
            {
                "key": day.isoformat(),
                "label": f"{day.day} {day:%b}" if step == 1 else f"{day:%b ’%y}",
                "delegate": delegate,
                "supervisor": supervisor,
                "rate": group["rate"] if group else None,
                "uncovered": group is not None and not group["supervisor_logs"],
            }
        )
    return {
        "period": "day" if step == 1 else "week",
        "bars": bars,
        "top": _round_up(max(bar["delegate"] + bar["supervisor"] for bar in bars)),
        "label_every": math.ceil(len(bars) / _MAX_LABELS),
    }


def _round_up(value: int) -> int:
    """The next round number whose half is round too."""
    scale: int = 10 ** max(0, len(str(value)) - 2)
    return next(
        n * scale for n in (2, 4, 10, 12, 16, 20, 30, 40, 50, 60, 80, 100) if n * scale >= value
    )
