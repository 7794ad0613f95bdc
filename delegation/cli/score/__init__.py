"""The `score` command."""

import os
import sys

import click

from delegation.cache import idle_trees
from delegation.cli.group import LazyGroup
from delegation.cli.output import allow_option, json_option, print_json, relative_to_root, spinner
from delegation.scorecard import locked_card, measuring, scores, trust
from delegation.scorecard.results import EXIT_CODES
from delegation.scorecard.workspace import Progress
from delegation.system import repository
from delegation.trees.scratch import Scratch
from delegation.views import scorecard as views

_SUMMARIES = {
    "init": "Write a first card from what the repository has.",
    "freeze": "Add new items to the lock, after which they cannot change.",
    "waive": "Record that an item is out of reach, with its measurement.",
    "retire": "Take out an item whose subject is gone.",
    "log": "List each item's past values.",
    "pictures": "Hold shots to their designs, with no card.",
    "object": "Give every measure of an object in a scene, with no card.",
    "capture": "Take repeatable pictures of a Storybook or a page.",
    "approve": "Make a design item's present shots its reference, to the pixel.",
    "hold": "Copy a CSV of held-out answers to the data folder.",
}
_SECTIONS = {"Commands": _SUMMARIES}


def root_folder() -> str:
    found = repository.find(os.getcwd())
    return os.path.normpath(found.worktree) if found else os.getcwd()


@click.group(cls=LazyGroup, sections=_SECTIONS, package=__package__, invoke_without_command=True)
@click.option("--against", metavar="REF", help="Compare with this commit, each in a clean tree.")
@click.option("--only", multiple=True, metavar="ID", help="Measure just this item.")
@allow_option
@click.option("--out", type=click.Path(file_okay=False), help="Write the reports to this folder.")
@json_option
@click.pass_context
def score(
    context: click.Context,
    against: str | None,
    only: tuple[str, ...],
    allowed: tuple[str, ...],
    out: str | None,
    as_json: bool,
) -> None:
    """Measure the working tree by its scorecard.

    Exits 1 if an item fails or cannot be measured, and 2 if the card is invalid or breaks its lock.
    With --against it gives the verdict of a verified run: 0 for accepted, 1 for rejected, and 3
    for a change to existing tests that needs a review.
    """
    if context.invoked_subcommand:
        return
    if allowed and not against:
        raise click.UsageError("--allow needs --against")
    root = root_folder()
    if out:
        from delegation.views import score_files

        score_files.check_folder(out)
    with Scratch() as scratch:
        with spinner() as tell:
            if against:
                # The other `score` commands need not wait for its imports.
                from delegation.cli.score.against import compare

                paths = [relative_to_root(root, path) for path in allowed]
                result = compare(root, against, only, paths, scratch, Progress(tell))
            else:
                locked = locked_card.require_card(locked_card.in_folder(root), root)
                trust.note_run(root, locked.source)
                result = measuring.score_in_place(
                    root, locked, locked.items(only), scratch, Progress(tell)
                )
        if out:
            score_files.write(result, out)
    if against:
        idle_trees.trim()
    scores.record(root, scores.revision_of(root), result)
    if as_json:
        print_json(views.document(result))
    else:
        sys.stdout.write(views.render(result, out))
    sys.exit(EXIT_CODES[result.verdict])
