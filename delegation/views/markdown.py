"""A check's outcome as Markdown."""

from delegation.phrases import code_span
from delegation.queries.check import FAIL, CheckResult
from delegation.views import wording


def summary(outcome: CheckResult) -> str:
    """Return markdown for a person or an agent to act on."""
    lines = [
        f"# Delegation check: {outcome.result}",
        "",
        f"{outcome.reason.capitalize()}.",
        "",
        f"- Window: {code_span(wording.window(outcome.selection))}",
        f"- Delegates wrote {outcome.lines.delegate:,} lines.",
        f"- The supervisor typed {outcome.lines.supervisor:,} lines.",
    ]
    if outcome.largest_writes:
        lines += ["", "## Largest hand-typed writes", ""]
        lines += [
            f"{number}. {write.lines:,} lines ({write.channel}) to "
            f"{code_span(write.file or 'an inline program')} in {code_span(write.project)}, "
            f"{write.time}, call {code_span(write.call)}"
            for number, write in enumerate(outcome.largest_writes, 1)
        ]
    if outcome.result == FAIL:
        lines += [
            "",
            "## What to do",
            "",
            f"Hand changes like these to {code_span(outcome.delegate_command)}, with the brief on",
            "standard input. `delegation explain --call ID` shows how a write was counted.",
        ]
    return "\n".join(lines) + "\n"
