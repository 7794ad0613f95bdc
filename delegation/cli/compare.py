"""The `compare` command."""

import sys

import click

from delegation.cli.output import json_option, print_json
from delegation.cli.query_options import WindowOptions, window_options
from delegation.queries.metric_comparison import build
from delegation.views import documents
from delegation.views.metric_comparison import render


@click.command()
@window_options
@json_option
def compare(scope: WindowOptions, as_json: bool) -> None:
    """Set the real rate beside the measures that mislead."""
    ledger, selection = scope.select(usage=True)
    comparison = build(ledger, selection, "day" if as_json else ledger.period_for(selection))
    if as_json:
        print_json(documents.comparison(comparison))
    else:
        sys.stdout.write(render(comparison))
