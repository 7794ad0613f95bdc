"""The `handoffs` command."""

import sys

import click

from delegation.cli.output import json_option, print_json
from delegation.cli.query_options import WindowOptions, window_options
from delegation.queries.handoffs import listed
from delegation.views import documents
from delegation.views.handoffs import render


@click.command()
@window_options
@json_option
def handoffs(scope: WindowOptions, as_json: bool) -> None:
    """List what supervisors handed over, to whom, and what came of it."""
    ledger, selection = scope.select(usage=True)
    found = listed(ledger, selection)
    if as_json:
        print_json(documents.handoffs(selection, found))
    else:
        sys.stdout.write(render(selection, found))
