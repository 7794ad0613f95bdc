"""`score freeze`."""

import os
import time

import click

from delegation.cli.output import say
from delegation.cli.score import root_folder
from delegation.phrases import listing
from delegation.scorecard import card
from delegation.scorecard import ruler as rulers
from delegation.trees.git import run_git


@click.command()
@click.option(
    "--tag", is_flag=True, help="Also tag the present commit, as a baseline for --against."
)
def freeze(tag: bool) -> None:
    """Add new items to the lock, after which they cannot change."""
    root = root_folder()
    ruler = rulers.required(rulers.in_folder(root), root)
    new = ruler.freeze()
    ruler.save_lock(root)
    say(
        f"Froze {listing(new)}. Commit {rulers.LOCK} with {card.NAME}."
        if new
        else "No item is new."
    )
    if tag:
        taken = os.fsdecode(run_git(root, "tag", "--list", "scorecard-*")).split()
        stem = f"scorecard-{time.strftime('%Y-%m-%d')}"
        names = (stem, *(f"{stem}.{number}" for number in range(2, len(taken) + 2)))
        name = next(name for name in names if name not in taken)
        run_git(root, "tag", "--no-sign", name)
        say(f"Tagged the present commit {name}.")
