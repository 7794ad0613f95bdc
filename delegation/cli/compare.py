"""The `compare` command."""

import sys

import click

from delegation.cli.output import json_option, print_json
from delegation.cli.query_options import Scope, scope_options
from delegation.queries.compare import build
from delegation.views import documents


@click.command()
@scope_options
@json_option
def compare(scope: Scope, as_json: bool) -> None:
    """Set the real rate beside the measures that mislead."""
    ledger, selection = scope.select(usage=True)
    comparison = build(ledger, selection, "day" if as_json else ledger.period_for(selection))
    if as_json:
        print_json(documents.comparison(comparison))
    else:
        from delegation.views.comparison import render

        sys.stdout.write(render(comparison))
