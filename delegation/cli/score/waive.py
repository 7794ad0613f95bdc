"""The `score waive` command."""

import click

from delegation.cli.output import say, spinner
from delegation.cli.score import root_folder
from delegation.scorecard import locked_card, measuring, report
from delegation.scorecard.results import PASS, UNMEASURABLE
from delegation.scorecard.workspace import Progress
from delegation.trees.scratch import Scratch


def _reason(text: str) -> str:
    if not text.strip():
        raise click.BadParameter("give a reason")
    return text


why_option = click.option("--why", required=True, type=_reason, metavar="TEXT", help="The reason.")


@click.command()
@click.argument("name", metavar="ID")
@why_option
def waive(name: str, why: str) -> None:
    """Record that an item is out of reach, with its measurement.

    It reads `documented` until it gets worse. Its limit stays.
    """
    root = root_folder()
    locked = locked_card.require_card(locked_card.in_folder(root), root)
    with Scratch() as scratch, spinner() as tell:
        (judged,) = measuring.score_in_place(
            root, locked, locked.items([name]), scratch, Progress(tell)
        ).items
    now = judged.now
    if now.status in (PASS, UNMEASURABLE):
        cause = "passes" if now.status == PASS else f"cannot be measured ({now.reason})"
        raise click.ClickException(f"{name} {cause}, so there is nothing to record")
    locked.freeze()
    locked.lock.waived[name] = locked_card.Waiver(why, now.value, now.failing())
    locked.save_lock(root)
    say(f"Waived {name} at {report.format_value(now)}. Commit {locked_card.LOCK}.")
