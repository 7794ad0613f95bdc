"""The `score approve` command."""

import os

import click

from delegation.cli.output import say, spinner
from delegation.cli.score import root_folder
from delegation.phrases import listing
from delegation.scorecard import designs, locked_card
from delegation.scorecard.card import DesignItem
from delegation.scorecard.results import UnmeasurableError
from delegation.scorecard.workspace import Progress, Workspace
from delegation.trees.scratch import Scratch


@click.command()
@click.argument("name", metavar="ID")
def approve(name: str) -> None:
    """Make a design item's present shots its reference, to the pixel.

    The designs that they replace are kept beside them, in a folder `.designs`.
    """
    root = root_folder()
    locked = locked_card.require_card(locked_card.in_folder(root), root)
    (item,) = locked.items([name])
    if not isinstance(item, DesignItem):
        raise click.UsageError(f'{name} is not of kind "design"')
    with Scratch() as scratch, spinner() as tell:
        tell(name)
        (workspace := Workspace(root, dict(os.environ), scratch, Progress())).begin()
        try:
            approved = designs.approve(item, workspace, locked.lock.approved.get(name, {}))
        except UnmeasurableError as error:
            raise click.ClickException(f"{name}: {error}. {workspace.output[-500:]}") from None
    locked.freeze()
    locked.lock.approved[name] = approved
    locked.lock.waived.pop(name, None)
    locked.save_lock(root)
    say(f"Approved {listing(list(approved))}; from now on no pixel may change.")
    say(f"Commit {item.reference} and {locked_card.LOCK}.")
