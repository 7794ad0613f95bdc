"""The `score log` command."""

import sys

import click
from msgspec import to_builtins

from delegation.cli.output import json_option, print_json, say
from delegation.cli.query_options import updated
from delegation.cli.score import root_folder
from delegation.queries.scores import past
from delegation.scorecard.held_out_answers import is_asked_by_a_delegate
from delegation.views.scorecard import render_score_history


@click.command()
@click.argument("name", metavar="[ID]", required=False)
@json_option
def log(name: str | None, as_json: bool) -> None:
    """List each item's past values."""
    if is_asked_by_a_delegate():
        raise click.ClickException("past scores are not shown inside a run")
    found = past(updated().ledger, root_folder(), name)
    if as_json:
        print_json({"schema": 1, "scores": to_builtins(found)})
    elif found:
        sys.stdout.write(render_score_history(found))
    else:
        say(f"{name or 'Nothing'} has {'not ' if name else ''}been scored in this project yet.")
