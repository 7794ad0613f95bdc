"""The `score init` command."""

import os

import click

from delegation.cache import idle_trees
from delegation.cli.output import print_verbatim, say, spinner
from delegation.cli.score import root_folder
from delegation.phrases import listing, plural
from delegation.scorecard import card, report, trust
from delegation.scorecard.card_generator import CardGenerator, TriedItem, card_text
from delegation.scorecard.results import PASS
from delegation.scorecard.workspace import Progress
from delegation.trees.checkout import Checkout
from delegation.trees.scratch import Scratch


@click.command()
def init() -> None:
    """Write a first card from what the repository has.

    It runs the tests that it finds in a clean tree, and exits 1 if none of them could be run there.
    """
    root = root_folder()
    path = os.path.join(root, card.NAME)
    if os.path.lexists(path):
        raise click.UsageError(f"{path} is there already; edit it")
    with Scratch() as scratch, spinner() as tell:
        recorder = scratch.claim_trees(Checkout(root))
        attempts = CardGenerator(recorder, scratch, Progress(tell)).attempts()
    idle_trees.trim()
    if not attempts:
        example = 'write it yourself: [[item]], then id = "tests" and run = "YOUR COMMAND"'
        raise click.UsageError(f"no tests of a known runner were found for {path}; {example}")
    text = card_text(attempts)
    with open(path, "x", encoding="utf-8", newline="") as file:
        file.write(text)
    trust.note_run(root, text.encode())
    for line in text.splitlines():
        print_verbatim(f"    {line}".rstrip())
    say()
    for attempt in attempts:
        _show_attempt(attempt)
    if not any(attempt.has_results for attempt in attempts):
        fix = "Install what is missing or edit the card, and try it with `delegation score`"
        raise click.ClickException(f"{path} was written, but cannot judge work yet. {fix}")
    say(f"Wrote {path}. Run `delegation score freeze`, and commit the card with its lock.")


def _show_attempt(attempt: TriedItem) -> None:
    name, found = attempt.item.id, attempt.found
    if not attempt.has_results:
        for line in report.failure_in_clean_tree(name, found):
            print_verbatim(line)
    elif found.parts:
        passed = plural(list(found.parts.values()).count(PASS), "test")
        failing = f", and these failed: {listing(found.failing(), 5)}" if found.failing() else ""
        say(f"{name}: in a clean tree, {passed} passed{failing}.")
    else:
        say(f"{name}: it passed in a clean tree. It gives no results by test, only an exit code.")
