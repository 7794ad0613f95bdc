"""The `score --against` command."""

from delegation.errors import UsageError
from delegation.scorecard import comparison, locked_card, trust
from delegation.scorecard.clean_trees import CleanTrees
from delegation.scorecard.results import Result
from delegation.scorecard.workspace import Progress
from delegation.trees.checkout import Checkout
from delegation.trees.scratch import Scratch


def compare(
    root: str,
    against: str,
    only: tuple[str, ...],
    allowed: list[str],
    scratch: Scratch,
    progress: Progress,
) -> Result:
    """Judge the working tree against a commit."""
    checkout = Checkout(root)
    if not (commit := checkout.commit(against)):
        raise UsageError(f"--against: no commit is named {against!r}")
    recorder = scratch.claim_trees(checkout)
    changed = recorder.record()
    recorder.prune_if_grown([changed])
    base = recorder.of_commit(commit, changed)
    found, allowed = comparison.card_to_judge_by(recorder.store, base, changed, allowed)
    locked = locked_card.require_card(found, root)
    trust.note_run(root, locked.source)
    trees = CleanTrees(recorder, scratch, locked.card, base)
    trees.installed_for = changed
    judging = comparison.Comparison(trees, locked, locked.items(only), progress, allowed)
    return judging.judge(changed, against)
