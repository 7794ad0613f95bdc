"""A check's outcome as Markdown."""

import re

from delegation.phrases import printable
from delegation.queries.check import FAIL, Outcome
from delegation.views import wording


def summary(outcome: Outcome) -> str:
    """Markdown for a person or an agent to act on."""
    lines = [
        f"# Delegation check: {outcome.result}",
        "",
        f"{outcome.reason.capitalize()}.",
        "",
        f"- Window: {_code(wording.window(outcome.selection))}",
        f"- Delegates wrote {outcome.lines.delegate:,} lines.",
        f"- The supervisor typed {outcome.lines.supervisor:,} lines.",
    ]
    if outcome.largest_writes:
        lines += ["", "## Largest hand-typed writes", ""]
        lines += [
            f"{number}. {write.lines:,} lines ({write.channel}) to "
            f"{_code(write.file or 'an inline program')} in {_code(write.project)}, "
            f"{write.time}, call {_code(write.call)}"
            for number, write in enumerate(outcome.largest_writes, 1)
        ]
    if outcome.result == FAIL:
        lines += [
            "",
            "## What to do",
            "",
            f"Hand changes like these to {_code(outcome.delegate_command)}, with the brief on",
            "standard input. `delegation explain --call ID` shows how a write was counted.",
        ]
    return "\n".join(lines) + "\n"


def _code(text: str) -> str:
    """A code span that nothing in the text can close."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " * (len(fence) > 1)
    return f"{fence}{pad}{printable(text)}{pad}{fence}"
