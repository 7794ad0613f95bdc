"""The `score retire` command."""

import click

from delegation.cli.output import say
from delegation.cli.score import root_folder
from delegation.cli.score.waive import why_option
from delegation.scorecard import locked_card


@click.command()
@click.argument("name", metavar="ID")
@why_option
def retire(name: str, why: str) -> None:
    """Take out an item whose subject is gone."""
    root = root_folder()
    # It may have left the card already.
    locked = locked_card.require_card(locked_card.in_folder(root, checked=False), root)
    if name not in locked.lock.items:
        locked.items([name])
    locked.freeze()
    locked.lock.retired[name] = why
    locked.save_lock(root)
    say(f"Retired {name}; it may now leave the card. Commit {locked_card.LOCK}.")
