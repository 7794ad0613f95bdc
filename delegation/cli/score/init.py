"""`score init`."""

import os

import click

from delegation.cli.output import say, show
from delegation.cli.score import root_folder
from delegation.scorecard import card, starter


@click.command()
def init() -> None:
    """Write a first card from what the repository has."""
    path = os.path.join(root_folder(), card.NAME)
    if os.path.lexists(path):
        raise click.UsageError(f"{path} is there already; edit it")
    if not (text := starter.card_for(root_folder())):
        example = 'write it yourself: [[item]], then id = "tests" and run = "YOUR COMMAND"'
        raise click.UsageError(
            f"no pytest, npm, cargo, go or make tests were found for {path}; {example}"
        )
    with open(path, "x", encoding="utf-8") as file:
        file.write(text)
    for line in text.splitlines():
        show(f"    {line}".rstrip())
    say(f"Wrote {path}. Try it with `delegation score`, then `delegation score freeze` and commit.")
