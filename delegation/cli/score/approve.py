"""`score approve`."""

import os

import click

from delegation.cli.output import say, status_line
from delegation.cli.score import root_folder
from delegation.phrases import listing
from delegation.scorecard import designs
from delegation.scorecard import ruler as rulers
from delegation.scorecard.card import Design
from delegation.scorecard.results import UnmeasurableError
from delegation.scorecard.site import Site, Watch
from delegation.trees.scratch import Scratch


@click.command()
@click.argument("name", metavar="ID")
def approve(name: str) -> None:
    """Make a design item's present shots its reference, to the pixel.

    The designs that they replace are kept beside them, in a folder `.designs`.
    """
    root = root_folder()
    ruler = rulers.required(rulers.in_folder(root), root)
    (item,) = ruler.items([name])
    if not isinstance(item, Design):
        raise click.UsageError(f'{name} is not of kind "design"')
    with Scratch() as scratch, status_line() as tell:
        tell(name)
        (site := Site(root, dict(os.environ), scratch, Watch())).begin()
        try:
            approved = designs.approve(item, site, ruler.lock.approved.get(name, {}))
        except UnmeasurableError as error:
            raise click.ClickException(f"{name}: {error}. {site.output[-500:]}") from None
    ruler.freeze()
    ruler.lock.approved[name] = approved
    ruler.lock.waived.pop(name, None)
    ruler.save_lock(root)
    say(f"Approved {listing(list(approved))}; from now on no pixel may change.")
    say(f"Commit {item.reference} and {rulers.LOCK}.")
