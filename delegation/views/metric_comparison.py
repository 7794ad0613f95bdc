"""The metrics side by side, on a terminal."""

from delegation.queries.metric_comparison import MetricComparison
from delegation.views import wording
from delegation.views.terminal import Terminal


def render(comparison: MetricComparison) -> str:
    terminal, metrics = Terminal(), comparison.metrics
    terminal.line(
        ("Metrics side by side", "bold"), "  ", (wording.window(comparison.selection), "dim")
    )
    terminal.line()
    rows = []
    for name, metric in metrics.items():
        delegate, other = (
            wording.amount(count, metric.unit) for count in (metric.delegate, metric.other)
        )
        away = "" if name == "lines" else wording.divergence(metric.divergence)
        against = f"{other} {metric.against} {metric.unit}"
        rows.append([name, wording.capped_percent(metric.rate), away, delegate, against])
    terminal.table(["Metric", ">Rate", ">Divergence", ">Delegate", "Against"], rows)
    if comparison.days:
        titles = (">" + name.partition("-")[0] for name in metrics)
        terminal.line()
        terminal.table(
            [comparison.period.capitalize(), *titles],
            [
                [day.key, *map(wording.capped_percent, day.rates.values())]
                for day in comparison.days
            ],
        )
    terminal.heading("Why the references mislead")
    for name, metric in list(metrics.items())[1:]:
        terminal.paragraph((f"{name}: ", "bold"), metric.caveat, indent=2, hanging=2)
    return terminal.text()
