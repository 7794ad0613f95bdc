"""The `savings` command."""

import sys

import click

from delegation.cli import query_options
from delegation.cli.output import json_option, print_json
from delegation.cli.query_options import WindowOptions, updated
from delegation.queries import team
from delegation.queries.groupings import USAGE_GROUPINGS
from delegation.queries.savings import build
from delegation.views import documents
from delegation.views.savings import render


@click.command()
@query_options.window_options
@click.option("--by", type=click.Choice(USAGE_GROUPINGS), help="How to group.  [default: by date]")
@query_options.include_option
@json_option
def savings(
    scope: WindowOptions,
    by: str | None,
    include: tuple[str, ...],
    more: tuple[str, ...],
    as_json: bool,
) -> None:
    """Estimate what delegating saved, at API prices."""
    window, sources = scope.window(), query_options.included_exports(include, more)
    ledger = updated(usage=True).ledger
    selection = team.select(ledger, window, scope.project, sources)
    answer = build(ledger, selection, by or ("day" if as_json else ledger.period_for(selection)))
    if as_json:
        print_json(documents.savings(answer))
    else:
        sys.stdout.write(render(answer))
