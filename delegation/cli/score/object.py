"""The `score object` command."""

import sys

import click

from delegation.cli.output import json_option, print_json
from delegation.pictures import PictureError, require_extra
from delegation.pictures.records import Box
from delegation.scorecard.objects import EMPTY_MASK, document
from delegation.views.scorecard import render_scene


@click.command()
@click.argument("on", type=click.Path(exists=True, dir_okay=False))
@click.argument("off", type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--rect", type=click.IntRange(0), nargs=4, metavar="X Y W H", help="Measure this box too."
)
@json_option
def object(on: str, off: str, rect: Box | None, as_json: bool) -> None:
    """Give every measure of an object in a scene, with no card.

    ON shows the object, and OFF is the same scene with it hidden.
    """
    require_extra("pictures")
    from delegation.pictures.objects import measure

    scene = measure(on, off, rect)
    if as_json:
        print_json({"schema": 1, **document(scene)})
    else:
        sys.stdout.write(render_scene(scene))
    if not scene.mask.pixels:
        raise PictureError(EMPTY_MASK)
