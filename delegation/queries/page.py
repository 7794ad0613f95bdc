"""What the HTML page shows beyond the report itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.queries import compare, report, top
from delegation.queries.rate import Selection

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger


def details(ledger: Ledger, selection: Selection, metric: str) -> report.Document:
    """Exports hold neither tokens nor commits, so only local history is compared."""
    groupings = ["project", "model", "session", "week", *(["host"] if ledger.has_exports else [])]
    return {
        "groups": {by: report.sums(ledger, selection, metric, by).groups for by in groupings},
        "largest_writes": top.largest_writes(ledger, selection),
        "comparison": None if ledger.has_exports else compare.build(ledger, selection),
    }
