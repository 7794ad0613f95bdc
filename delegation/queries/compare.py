"""Every metric over the same window, and how far each is from the real one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.queries import report
from delegation.queries.catalog import LANDED, LANDED_CAVEAT, METRICS
from delegation.queries.landed import landed
from delegation.queries.rate import Selection

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger
    from delegation.queries.report import Document


def build(ledger: Ledger, selection: Selection) -> Document:
    """The ledger must have been made with tokens."""
    measured = {}
    for name, metric in METRICS.items():
        summed = report.sums(ledger, selection, name)
        measured[name] = {**summed.totals, "days": summed.days, "unit": metric.unit}
    measured[LANDED] = {**landed(ledger, selection), "unit": "lines"}
    real = measured["lines"]["rate"]
    metrics = {}
    days: dict[str, dict[str, float | None]] = {}
    for name, result in measured.items():
        unit, rate = result["unit"], result["rate"]
        other = "committed" if name == LANDED else "supervisor"
        metrics[name] = {
            "rate": rate,
            "divergence": _difference(rate, real),
            "unit": unit,
            "delegate": result[f"delegate_{unit}"],
            other: result[f"{other}_{unit}"],
            "caveat": LANDED_CAVEAT if name == LANDED else METRICS[name].caveat,
        }
        for day in result["days"]:
            days.setdefault(day["key"], dict.fromkeys(measured))[name] = day["rate"]
    return {
        "schema": report.SCHEMA,
        "window": selection.window.describe(),
        "project": selection.project,
        "metrics": metrics,
        "days": [
            {
                "key": day,
                "rates": rates,
                "divergence": {name: _difference(rates[name], rates["lines"]) for name in rates},
            }
            for day, rates in sorted(days.items())
        ],
    }


def _difference(rate: float | None, real: float | None) -> float | None:
    return None if rate is None or real is None else rate - real
