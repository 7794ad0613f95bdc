"""The `export` command."""

import io

import click

from delegation.cli.output import output_file, say
from delegation.cli.query_options import WindowOptions, window_options
from delegation.phrases import plural
from delegation.queries import exports
from delegation.views.spreadsheet import write_csv

_FORMATS = ("parquet", "csv", "json")


@click.command()
@window_options
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS),
    help="[default: the file's extension, or parquet]",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False),
    help="The file, or - for standard output.",
)
@click.option(
    "--anonymize", is_flag=True, help="Drop paths, and the names of projects and of this machine."
)
@click.option("--usage", is_flag=True, help="Write tokens and their cost instead, as a table.")
def export(scope: WindowOptions, form: str | None, out: str, anonymize: bool, usage: bool) -> None:
    """Write the counted lines to a file, a row per call and file.

    With no window it exports all of the history. A Parquet file also carries usage, for --include.
    """
    extension = out.rpartition(".")[2].lower()
    form = form or (extension if extension in _FORMATS else "parquet")
    windowed = scope.days or scope.since or scope.until
    scope = scope if windowed else scope._replace(all_time=True)
    ledger, selection = scope.select(usage=usage or form == "parquet")
    rows = exports.prepare(ledger, selection, anonymize, usage)
    with output_file(out) as file:
        if form == "csv":
            text = io.TextIOWrapper(file, encoding="utf-8", newline="")
            write_csv(text, exports.as_text(ledger))
            text.detach()
        else:
            exports.copy_to(ledger, form, file)
    say(f"Wrote {plural(rows, 'row')} to {out}", err=True)
