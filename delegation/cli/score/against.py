"""`score --against`."""

from delegation.errors import UsageError
from delegation.scorecard import comparison, trust
from delegation.scorecard import ruler as rulers
from delegation.scorecard.clean_trees import CleanTrees
from delegation.scorecard.results import Result
from delegation.scorecard.site import Watch
from delegation.trees.checkout import Checkout
from delegation.trees.scratch import Scratch
from delegation.trees.snapshots import Snapshots


def compare(
    root: str,
    against: str,
    only: tuple[str, ...],
    allowed: list[str],
    scratch: Scratch,
    watch: Watch,
) -> Result:
    """Judge the working tree against a commit."""
    checkout = Checkout(root)
    if not (commit := checkout.commit(against)):
        raise UsageError(f"--against: no commit is named {against!r}")
    snapshots = Snapshots(checkout, scratch.claim_trees(checkout.root))
    changed = snapshots.take()
    snapshots.prune_if_grown([changed])
    base = snapshots.of_commit(commit, changed)
    found, allowed = comparison.ruler_for(snapshots.store, base, changed, allowed)
    ruler = rulers.required(found, root)
    trust.note_run(root, ruler.source)
    trees = CleanTrees(snapshots, scratch, ruler.card, base)
    trees.installed_for = changed
    judging = comparison.Comparison(trees, ruler, ruler.items(only), watch, allowed)
    return judging.judge(changed, against)
