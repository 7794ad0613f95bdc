"""What the HTML page shows beyond the report itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.metrics import compare, report, top
from delegation.metrics.rate import Selection

if TYPE_CHECKING:
    from delegation.metrics.ledger import Ledger


def details(ledger: Ledger, selection: Selection, metric: str, is_local: bool) -> report.Document:
    """Exports hold neither tokens nor commits, so only local history is compared."""
    groupings = ["project", "model", "session", "week", *([] if is_local else ["host"])]
    return {
        "groups": {by: report.build(ledger, selection, metric, by)["groups"] for by in groupings},
        "largest_writes": top.largest_writes(ledger, selection),
        "comparison": compare.build(ledger, selection) if is_local else None,
    }
