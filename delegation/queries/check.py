"""`check`: hold a window to a minimum rate."""

from typing import NamedTuple

from delegation.gate.assessment import GOOD, UNJUDGED, assess
from delegation.phrases import percent, threshold
from delegation.queries import top
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection, Totals

PASS, FAIL, TOO_LITTLE_DATA = "pass", "fail", "too little data"


class CheckResult(NamedTuple):
    """The result of a check. It holds no clock time, so one history always gives the same one."""

    result: str
    reason: str
    selection: Selection
    minimum: float
    metric: str
    rate: float | None
    lines: Totals
    delegate_command: str
    largest_writes: list[top.LargeWrite]


def evaluate(
    ledger: Ledger, selection: Selection, minimum: float, min_lines: int | None
) -> CheckResult:
    gate = ledger.settings["gate"]
    metric, needed = gate["metric"], gate["min_lines"] if min_lines is None else min_lines
    rate, lines = ledger.totals(selection, metric).rate, ledger.totals(selection)
    level = assess(
        rate, lines.both_sides, {"warn_below": minimum, "block_below": 0, "min_lines": needed}
    )
    if level == UNJUDGED and lines.unsupervised and not lines.both_sides:
        result, reason = TOO_LITTLE_DATA, "there are no supervisor logs for these days"
    elif level == UNJUDGED:
        result = TOO_LITTLE_DATA
        reason = f"{lines.both_sides:,} lines were written, and it takes {max(1, needed):,}"
    else:
        result, relation = (PASS, "at or above") if level == GOOD else (FAIL, "under")
        reason = f"the delegation rate is {percent(rate)}, {relation} {threshold(minimum)}"
    command, largest = gate["delegate_command"], top.largest_writes(ledger, selection)
    return CheckResult(result, reason, selection, minimum, metric, rate, lines, command, largest)
