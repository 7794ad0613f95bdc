"""Every metric over the same window, and how far each is from the real one."""

from collections import defaultdict

from msgspec import Struct

from delegation.config.metrics import LANDED, LANDED_CAVEAT, METRICS
from delegation.queries import report
from delegation.queries.committed_lines import landed
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection

Rates = dict[str, float | None]


class MetricResult(Struct):
    rate: float | None
    divergence: float | None
    unit: str
    delegate: int
    # What the delegates' amount is set against: its name, and how much it is.
    against: str
    other: int
    caveat: str


class PeriodRates(Struct):
    key: str
    rates: Rates
    divergence: Rates


class MetricComparison(Struct):
    selection: Selection
    metrics: dict[str, MetricResult]
    # Or weeks or months.
    days: list[PeriodRates]
    period: str


def build(ledger: Ledger, selection: Selection, period: str = "day") -> MetricComparison:
    """Work out every metric over the window. The ledger must have been made with usage."""
    metrics: dict[str, MetricResult] = {}
    daily: dict[str, Rates] = defaultdict(lambda: dict.fromkeys((*METRICS, LANDED)))
    for name, (unit, caveat, _) in METRICS.items():
        summed = report.sums(ledger, selection, name, period)
        totals = summed.totals
        sides = (totals.delegate, "supervisor", totals.supervisor)
        metrics[name] = MetricResult(totals.rate, None, unit, *sides, caveat)
        for day in summed.groups:
            daily[day.key][name] = day.rate
    overall, days = landed(ledger, selection, period)
    sides = (overall.delegate, "committed", overall.committed)
    metrics[LANDED] = MetricResult(overall.rate, None, "lines", *sides, LANDED_CAVEAT)
    for commits in days:
        daily[str(commits.day)][LANDED] = commits.rate
    for metric in metrics.values():
        metric.divergence = _difference(metric.rate, metrics["lines"].rate)
    compared = [
        PeriodRates(key, rates, {name: _difference(rates[name], rates["lines"]) for name in rates})
        for key, rates in sorted(daily.items())
    ]
    return MetricComparison(selection, metrics, compared, period)


def _difference(rate: float | None, real: float | None) -> float | None:
    return None if rate is None or real is None else rate - real
