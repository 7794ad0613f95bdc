"""What the HTML page shows beyond the report itself."""

from typing import NamedTuple

from delegation.queries import compare, report, top
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection


class Details(NamedTuple):
    groups: dict[str, list[report.Group]]
    largest_writes: list[top.LargeWrite]
    comparison: compare.Comparison | None


def details(ledger: Ledger, selection: Selection, metric: str) -> Details:
    """Exports hold neither tokens nor commits, so only local history is compared."""
    hosts = ["host"] if selection.has_exports else []
    groupings = ["project", "model", "session", "week", *hosts]
    return Details(
        {by: report.sums(ledger, selection, metric, by).groups for by in groupings},
        top.largest_writes(ledger, selection),
        None if selection.has_exports else compare.build(ledger, selection),
    )
