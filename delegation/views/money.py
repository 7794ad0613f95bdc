"""Sentences about savings that the terminal and the page share."""

from delegation.phrases import money, plural
from delegation.queries.savings import Saving, Savings, VerifiedRunCounts
from delegation.views import wording

CAVEAT = (
    "This is an estimate at API prices, whatever your plan. It is too high if the supervisor would "
    "have needed fewer tokens than its delegates did, and it leaves out reading their work. It is "
    "too low if that work would have swollen the supervisor's context."
)


def headline(saving: Saving) -> str:
    if saving.saved is None:
        return "The saving cannot be priced"
    if saving.saved < 0:
        return f"Delegating cost about {money(-saving.saved)} more than it saved"
    return f"Delegating saved about {money(saving.saved)}"


def has_any(saving: Saving) -> bool:
    return saving.saved != 0 or saving.delegated_cost > 0


def steps(saving: Saving) -> list[tuple[str, float]]:
    """List the named amounts that add up to the saving."""
    return [
        ("The delegated work, at the supervisor's prices", saving.at_supervisor_prices),
        ("What it cost", -saving.delegated_cost),
        ("Rejected runs", -saving.rejected_cost),
        ("Writing briefs", -saving.briefs_cost),
        ("Drafts that the gate denied", -saving.denied_cost),
    ]


def describe_accepted_runs(runs: VerifiedRunCounts) -> str:
    verb = "was" if runs.accepted == 1 else "were"
    return f"{runs.accepted:,} of {plural(runs.runs, 'verified run')} {verb} accepted."


def left_out(savings: Savings) -> list[str]:
    notes = wording.without_usage(savings.selection)
    if savings.unpriced_models:
        notes.append(wording.unpriced(savings.unpriced_models))
    for delegate in savings.delegates:
        if (
            delegate.cost is None
            and delegate.lines
            and delegate.model not in savings.unpriced_models
        ):
            notes.append(
                f"{plural(delegate.lines, 'line')} by {delegate.model}, with no tokens logged."
            )
    if count := savings.replies_without_input:
        notes.append(f"The input to {count:,} of the replies, for which only the output is known.")
    return notes
