"""The `report` command."""

import io
import sys
import time

import click

from delegation.cache import answers
from delegation.cli import query_options
from delegation.cli.output import json_option, output_file, say, to_json
from delegation.cli.query_options import WindowOptions, updated
from delegation.config.metrics import METRICS, needs_usage
from delegation.ingest.summary import ScanSummary
from delegation.queries import report as reports
from delegation.queries import savings, team
from delegation.queries.groupings import GROUPINGS
from delegation.queries.ledger import Ledger
from delegation.views import documents
from delegation.views.spreadsheet import write_csv


@click.command()
@query_options.window_options
@click.option("--by", type=click.Choice(list(GROUPINGS)), help="How to group.  [default: by date]")
@click.option("--metric", type=click.Choice(list(METRICS)), default="lines", help="What to count.")
@query_options.include_option
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print the groups as CSV.")
@click.option("--html", type=click.Path(dir_okay=False), help="Write a self-contained page.")
@click.option("--open", "opens", is_flag=True, help="Open that page in the browser.")
def report(
    scope: WindowOptions,
    by: str | None,
    metric: str,
    include: tuple[str, ...],
    more: tuple[str, ...],
    as_json: bool,
    as_csv: bool,
    html: str | None,
    opens: bool,
) -> answers.StoredAnswer | None:
    """Show the delegation rate, and what lies behind it.

    Paths after --include are included too, so that a shell pattern works.
    """
    include = query_options.included_exports(include, more)
    if as_json and as_csv:
        raise click.UsageError("choose one of --json and --csv")
    if opens and not html:
        raise click.UsageError("--open needs --html FILE")
    window = scope.window()
    day = window.zone.day_around(time.time())
    is_for_people = not (as_json or as_csv)
    usage = is_for_people or bool(html) or needs_usage(metric)
    done = updated(usage)
    selection = team.select(done.ledger, window, scope.project, include)
    by = by or (done.ledger.period_for(selection) if is_for_people else "day")
    answer = reports.build(done.ledger, selection, metric, by)
    if html:
        _write_page(done.ledger, answer, done.scan, html, opens)
    if html and is_for_people:
        return None
    output = _render(done.ledger, answer, done.scan, as_json, as_csv)
    sys.stdout.write(output)
    # Other people's files could change unseen.
    if include or html or not done.fingerprint:
        return None
    if as_json:
        output = _render(done.ledger, answer, done.scan.with_nothing_new(), as_json, as_csv)
    return answers.to_store(output, query_options.notes_of(done), done.fingerprint, day)


def _render(
    ledger: Ledger, answer: reports.Report, scan: ScanSummary, as_json: bool, as_csv: bool
) -> str:
    if as_json:
        return to_json(documents.report(answer, scan))
    if as_csv:
        header = [answer.by, *documents.figures(answer.sums.totals, answer.unit)]
        rows = ([g.key, *documents.figures(g, answer.unit).values()] for g in answer.sums.groups)
        write_csv(text := io.StringIO(), [header, *rows])
        return text.getvalue()
    from delegation.views.report import render

    saved = savings.total(ledger, answer.selection)
    return render(answer, scan, saved, savings.count_verified_runs(ledger, answer.selection))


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
