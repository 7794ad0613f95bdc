"""The `sql` command."""

import math
import sys

import click

from delegation.cli.output import json_option, print_json
from delegation.cli.query_options import updated
from delegation.queries import user_sql
from delegation.queries.window import Zone
from delegation.views.spreadsheet import write_csv
from delegation.views.terminal import Terminal

# A longer table is slow to lay out, and nobody reads it.
_MAX_ROWS = 500


@click.command()
@click.argument("query")
@click.option("--timezone", metavar="ZONE", help="The zone of the `day` column.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def sql(query: str, timezone: str | None, as_json: bool, as_csv: bool) -> None:
    """Run a read-only SQL query.

    The views are writes, days, log_days and usage.
    """
    ledger = updated(usage="usage" in query.lower()).ledger
    columns, rows = user_sql.run(ledger, query, Zone(timezone or ledger.settings["timezone"]))
    if as_json:
        print_json([dict(zip(columns, map(_as_json, row), strict=True)) for row in rows])
    elif as_csv:
        write_csv(sys.stdout, [columns, *rows])
    else:
        header = [
            f">{name}" if any(isinstance(row[number], (int, float)) for row in rows) else name
            for number, name in enumerate(columns)
        ]
        terminal = Terminal()
        shown = [["NULL" if v is None else str(v) for v in row] for row in rows[:_MAX_ROWS]]
        terminal.table(header, shown)
        if len(rows) > len(shown):
            terminal.line(f"and {len(rows) - len(shown):,} more rows; --json and --csv list all")
        sys.stdout.write(terminal.text())


def _as_json(cell: object) -> object:
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
