"""What the HTML page shows beyond the report itself."""

from typing import NamedTuple

from delegation.queries import handoffs, metric_comparison, report, savings, scores, top
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection

_MAX_FILES = 50


class Details(NamedTuple):
    groups: dict[str, list[report.Group]]
    savings: savings.Savings
    handoffs: list[handoffs.Handoff]
    trends: list[scores.Trend]
    files: list[top.TypedFile]
    largest_writes: list[top.LargeWrite]
    comparison: metric_comparison.MetricComparison | None


def details(ledger: Ledger, selection: Selection, metric: str) -> Details:
    """Gather what the page shows. Exports hold no commits, so only local history is compared."""
    hosts = ["host"] if selection.has_exports else []
    groupings = ["project", "supervisor", "week", *hosts]
    return Details(
        {by: report.sums(ledger, selection, metric, by).groups for by in groupings},
        savings.build(ledger, selection, "project"),
        handoffs.listed(ledger, selection),
        scores.trends(ledger, selection),
        top.typed_files(ledger, selection, _MAX_FILES),
        top.largest_writes(ledger, selection),
        None if selection.has_exports else metric_comparison.build(ledger, selection),
    )
