"""The metrics side by side, on a terminal."""

from delegation.phrases import percent
from delegation.queries.compare import Comparison, Day
from delegation.views import wording
from delegation.views.terminal import Terminal


def render(comparison: Comparison) -> str:
    terminal, metrics = Terminal(), comparison.metrics
    terminal.line(
        ("Metrics side by side", "bold"), "  ", (wording.window(comparison.selection), "dim")
    )
    terminal.line()
    rows = []
    for name, metric in metrics.items():
        against = f"{metric.other:,} {metric.against} {metric.unit}"
        away = "" if name == "lines" else wording.divergence(metric.divergence)
        rows.append([name, percent(metric.rate), away, f"{metric.delegate:,}", against])
    terminal.table(["Metric", ">Rate", ">Divergence", ">Delegate", "Against"], rows)
    if comparison.days:
        terminal.line()
        terminal.table(
            ["Day", *(f">{name.removesuffix('-lines')}" for name in metrics), ">Spread"],
            [
                [wording.day(day.key), *map(percent, day.rates.values()), _widest(day)]
                for day in comparison.days
            ],
        )
    terminal.heading("Why the references mislead")
    for name, metric in list(metrics.items())[1:]:
        terminal.paragraph((f"{name}: ", "bold"), metric.caveat, indent=2, hanging=2)
    return terminal.text()


def _widest(day: Day) -> str:
    differences = [value for value in day.divergence.values() if value is not None]
    return wording.divergence(max(differences, key=abs, default=None))
