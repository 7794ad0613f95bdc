"""The `score hold` command."""

import click

from delegation.cli.output import say
from delegation.phrases import plural
from delegation.scorecard import card, held_out_answers


@click.command()
@click.argument("name")
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
def hold(name: str, file: str) -> None:
    """Copy a CSV of held-out answers to the data folder.

    It needs a column `value`, and one for each input or else `id`.
    """
    if not card.ID.fullmatch(name):
        raise click.UsageError("NAME: use up to 64 letters, digits, dots, dashes and underscores")
    count, moved = held_out_answers.store(name, file)
    if moved:
        say(f"Other answers were held as {name}. They are now in {moved}.")
    say(f'Holding {plural(count, "point")}, for an item with held_out = "{name}".')
