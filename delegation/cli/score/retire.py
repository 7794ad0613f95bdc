"""`score retire`."""

import click

from delegation.cli.output import say
from delegation.cli.score import root_folder
from delegation.cli.score.waive import why_option
from delegation.scorecard import ruler as rulers


@click.command()
@click.argument("name", metavar="ID")
@why_option
def retire(name: str, why: str) -> None:
    """Take out an item whose subject is gone."""
    root = root_folder()
    # It may have left the card already.
    ruler = rulers.required(rulers.in_folder(root, checked=False), root)
    if name not in ruler.lock.items:
        ruler.items([name])
    ruler.freeze()
    ruler.lock.retired[name] = why
    ruler.save_lock(root)
    say(f"Retired {name}; it may now leave the card. Commit {rulers.LOCK}.")
