"""`check`: hold a window to a minimum rate, and say what to do about a miss."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from delegation.counting import COUNTING_VERSION
from delegation.phrases import percent, printable, threshold
from delegation.queries import report, top
from delegation.queries.rate import Selection

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger
    from delegation.queries.report import Document

PASS, FAIL, TOO_LITTLE_DATA = "pass", "fail", "too little data"
EXIT_CODES = {PASS: 0, FAIL: 1, TOO_LITTLE_DATA: 3}


def evaluate(
    ledger: Ledger, selection: Selection, minimum: float, min_lines: int | None
) -> Document:
    """Holds no clock time, so the same history always gives the same document."""
    gate = ledger.settings["gate"]
    needed = gate["min_lines"] if min_lines is None else min_lines
    counted = report.build(ledger, selection)
    judged = (
        counted if gate["metric"] == "lines" else report.build(ledger, selection, gate["metric"])
    )
    rate, lines = judged["rate"], counted["delegate_lines"] + counted["supervisor_lines"]
    if rate is None or lines < needed:
        result, reason = (
            TOO_LITTLE_DATA,
            f"{lines:,} lines were written, and it takes {max(1, needed):,}",
        )
    elif judged["supervisor_logs"]["rate_since"] is None:
        result, reason = TOO_LITTLE_DATA, "there are no supervisor logs for these days"
    else:
        result, relation = (PASS, "at or above") if rate >= minimum else (FAIL, "under")
        reason = f"the delegation rate is {percent(rate)}, {relation} {threshold(minimum)}"
    return {
        "schema": report.SCHEMA,
        "result": result,
        "reason": reason,
        "min": minimum,
        "metric": gate["metric"],
        "counting_version": COUNTING_VERSION,
        "rate": rate,
        **{
            key: counted[key] for key in ("delegate_lines", "supervisor_lines", "window", "project")
        },
        "delegate_command": gate["delegate_command"],
        "largest_writes": top.largest_writes(ledger, selection),
    }


def summary(document: Document, window: str) -> str:
    """Markdown for a person or an agent to act on."""
    lines = [
        f"# Delegation check: {document['result']}",
        "",
        f"{document['reason'].capitalize()}.",
        "",
        f"- Window: {_code(window)}",
        f"- Delegates wrote {document['delegate_lines']:,} lines.",
        f"- The supervisor typed {document['supervisor_lines']:,} lines.",
    ]
    if document["largest_writes"]:
        lines += ["", "## Largest hand-typed writes", ""]
        lines += [
            f"{number}. {write['lines']:,} lines ({write['channel']}) to "
            f"{_code(write['file'] or 'an inline program')} in {_code(write['project'])}, "
            f"{write['time']}, call {_code(write['call'])}"
            for number, write in enumerate(document["largest_writes"], 1)
        ]
    if document["result"] == FAIL:
        lines += [
            "",
            "## What to do",
            "",
            f"Hand changes like these to {_code(document['delegate_command'])}, with the brief on",
            "standard input. `delegation explain --call ID` shows how a write was counted.",
        ]
    return "\n".join(lines) + "\n"


def _code(text: str) -> str:
    """A code span that nothing in the text can close."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " * (len(fence) > 1)
    return f"{fence}{pad}{printable(text)}{pad}{fence}"
