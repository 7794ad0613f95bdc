"""The `top` command."""

import sys

import click

from delegation.cli.output import json_option, print_json
from delegation.cli.query_options import WindowOptions, window_options
from delegation.queries.top import largest_writes, typed_files
from delegation.views import documents
from delegation.views.top import render


@click.command()
@window_options
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 10**6),
    default=10,
    show_default=True,
    metavar="N",
    help="How many.",
)
@json_option
def top(scope: WindowOptions, limit: int, as_json: bool) -> None:
    """List the supervisor's largest hand-typed writes."""
    ledger, selection = scope.select()
    writes = largest_writes(ledger, selection, limit)
    files = typed_files(ledger, selection, limit)
    if as_json:
        print_json(documents.top(selection, writes, files))
    else:
        sys.stdout.write(render(selection, writes, files))
