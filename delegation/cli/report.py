"""`report`."""

from __future__ import annotations

import io
import sys
from typing import TYPE_CHECKING

import click

from delegation.cli.asking import Scope, notes_of, scope_options, updated
from delegation.cli.output import json_option, output_file, say, to_json
from delegation.ingest.summary import ScanSummary
from delegation.queries import report as reports
from delegation.queries import team
from delegation.queries.catalog import GROUPINGS, METRICS
from delegation.queries.ledger import Ledger
from delegation.views import documents
from delegation.views.spreadsheet import write_csv

if TYPE_CHECKING:
    from delegation.cache.answers import Answer


@click.command()
@scope_options
@click.option("--by", type=click.Choice(list(GROUPINGS)), default="day", help="How to group.")
@click.option("--metric", type=click.Choice(list(METRICS)), default="lines", help="What to count.")
@click.option(
    "--include",
    multiple=True,
    type=click.Path(),
    help="Add other machines' Parquet exports: files, or folders of them.",
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print the groups as CSV.")
@click.option("--html", type=click.Path(dir_okay=False), help="Write a self-contained page.")
@click.option("--open", "opens", is_flag=True, help="Open that page in the browser.")
@click.argument("more", nargs=-1, type=click.Path(), metavar="[PATH]...")
def report(
    scope: Scope,
    by: str,
    metric: str,
    include: tuple[str, ...],
    more: tuple[str, ...],
    as_json: bool,
    as_csv: bool,
    html: str | None,
    opens: bool,
) -> Answer | None:
    """Show the delegation rate, and what lies behind it.

    Paths after --include are included too, so that a shell pattern works.
    """
    if more and not include:
        raise click.UsageError(
            f"unexpected argument {more[0]!r}; did you mean --project or --include?"
        )
    if as_json and as_csv:
        raise click.UsageError("choose one of --json and --csv")
    if opens and not html:
        raise click.UsageError("--open needs --html FILE")
    window = scope.window()
    today = window.zone.today()
    done = updated(tokens=metric == "tokens" or bool(html and not include))
    selection = team.select(done.ledger, window, scope.project, (*include, *more))
    answer = reports.build(done.ledger, selection, metric, by)
    if html:
        _write_page(done.ledger, answer, done.scan, html, opens)
    if html and not (as_json or as_csv):
        return None
    output = _render(answer, done.scan, as_json, as_csv)
    sys.stdout.write(output)
    # Other people's files could change unseen.
    if include or html or not done.fingerprint:
        return None
    if as_json:
        output = _render(answer, done.scan.with_nothing_new(), as_json, as_csv)
    # It holds only while it is still the same day in the zone that was asked for, too.
    fingerprint = done.fingerprint
    fingerprint["starts"] = max(fingerprint["starts"], window.zone.start(today) / 1000)
    fingerprint["ends"] = min(fingerprint["ends"], window.zone.end(today) / 1000)
    return {"output": output, "notes": notes_of(done), "fingerprint": fingerprint}


def _render(answer: reports.Report, scan: ScanSummary, as_json: bool, as_csv: bool) -> str:
    if as_json:
        return to_json(documents.report(answer, scan))
    if as_csv:
        header = [answer.by, *documents.figures(answer.sums.totals, answer.unit)]
        rows = ([g.key, *documents.figures(g, answer.unit).values()] for g in answer.sums.groups)
        write_csv(text := io.StringIO(), [header, *rows])
        return text.getvalue()
    from delegation.views.report import render

    return render(answer, scan)


def _write_page(
    ledger: Ledger, answer: reports.Report, scan: ScanSummary, path: str, opens: bool
) -> None:
    from delegation.queries.page import details
    from delegation.views.page import render

    page = render(answer, details(ledger, answer.selection, answer.metric), scan)
    with output_file(path) as file:
        file.write(page.encode())
    say(f"Wrote {path}", err=True)
    if opens:
        import webbrowser
        from pathlib import Path

        if not webbrowser.open(Path(path).resolve().as_uri()):
            say("No browser could be started; open the file yourself.", err=True)
