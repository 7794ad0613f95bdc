"""The `score freeze` command."""

import os
import time

import click

from delegation.cache import idle_trees
from delegation.cli.output import print_verbatim, say, spinner
from delegation.cli.score import root_folder
from delegation.phrases import listing
from delegation.scorecard import card, locked_card, report
from delegation.scorecard.baseline import Baseline
from delegation.scorecard.clean_trees import CleanTrees
from delegation.scorecard.workspace import Progress
from delegation.system import repository
from delegation.trees.checkout import Checkout
from delegation.trees.git import run_git
from delegation.trees.scratch import Scratch


@click.command()
@click.option(
    "--tag", is_flag=True, help="Also tag the present commit, as a baseline for --against."
)
def freeze(tag: bool) -> None:
    """Add new items to the lock, after which they cannot change.

    It first tries the card in a clean tree, and says so if no work could be judged there.
    """
    root = root_folder()
    locked = locked_card.require_card(locked_card.in_folder(root), root)
    if repository.find(root):
        _try_in_clean_tree(root, locked)
    new = locked.freeze()
    locked.save_lock(root)
    say(
        f"Froze {listing(new)}. Commit {locked_card.LOCK} with {card.NAME}."
        if new
        else "No item is new."
    )
    if tag:
        taken = os.fsdecode(run_git(root, "tag", "--list", "scorecard-*")).split()
        stem = f"scorecard-{time.strftime('%Y-%m-%d')}"
        names = (stem, *(f"{stem}.{number}" for number in range(2, len(taken) + 2)))
        name = next(name for name in names if name not in taken)
        run_git(root, "tag", "--no-sign", name)
        say(f"Tagged the present commit {name}.")


def _try_in_clean_tree(root: str, locked: locked_card.LockedCard) -> None:
    with Scratch() as scratch, spinner() as tell:
        recorder = scratch.claim_trees(Checkout(root))
        trees = CleanTrees(recorder, scratch, locked.card, recorder.record())
        baseline = Baseline(trees, locked, locked.items())
        failures = baseline.failures(Progress(tell), trusts_earlier_runs=False)
    idle_trees.trim()
    for line in report.describe_no_passing_item(failures, trees.dependencies.left_out()):
        print_verbatim(line)
    if failures:
        say("No item passes in a clean tree, so until one does, only a run with --goal can start.")
