"""`report` and `demo`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from delegation.cli.common import Scope, json_option, output_file, say, scope_options, to_json
from delegation.queries.catalog import GROUPINGS, METRICS

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger
    from delegation.queries.rate import Selection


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
) -> None:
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
    from delegation.cache import answers
    from delegation.hook import quickjson

    # The command line is the question. Other people's files could change unseen.
    question: list[str] | None = None if include or html else click.get_current_context().obj
    # For JSON, the entry point has looked for a stored answer already.
    if question and not as_json and (stored := answers.recall(question)):
        document = quickjson.loads(stored[0])
        for note in stored[1]:
            click.echo(note, err=True)
    else:
        document = _compute(scope, by, metric, (*include, *more), bool(html), question)
    if html:
        _write_page(document, html, opens)
    if as_json:
        click.echo(to_json(document))
    elif as_csv:
        from delegation.views.spreadsheet import write_csv

        unit = document["unit"]
        fields = ["rate", f"delegate_{unit}", f"supervisor_{unit}", f"independent_{unit}"]
        rows = ([group[field] for field in ("key", *fields)] for group in document["groups"])
        write_csv(sys.stdout, [by, *fields], rows)
    elif not html:
        from delegation.views.report import show_report

        show_report(document)


def _compute(
    scope: Scope,
    by: str,
    metric: str,
    include: tuple[str, ...],
    for_page: bool,
    question: list[str] | None,
) -> dict[str, Any]:
    from delegation.cache import answers

    def build(ledger: Ledger, selection: Selection) -> dict[str, Any]:
        from delegation.queries import report as reports

        document = reports.build(ledger, selection, metric, by)
        if for_page:
            from delegation.queries import page

            document["details"] = page.details(ledger, selection, metric)
        return document

    tokens = metric == "tokens" or (for_page and not include)
    outcome = scope.ask(build, include=include, tokens=tokens)
    document = {**outcome.answer, "scan": outcome.scan}
    if question and outcome.basis:
        # It holds only while it is still the same day in the zone that was asked for, too.
        days = zip(outcome.basis["day"], scope.today, strict=True)
        outcome.basis["day"] = [pick(pair) for pick, pair in zip((max, min), days, strict=True)]
        unread = {"hits": outcome.scan["files"], "appended": 0, "misses": 0, "bytes_read": 0}
        repeated = to_json({**document, "scan": {**outcome.scan, **unread}})
        answers.keep(question, outcome.basis, repeated, outcome.notes)
    return document


def _write_page(document: dict[str, Any], path: str, opens: bool) -> None:
    from delegation.views.page import render

    with output_file(path) as file:
        file.write(render(document).encode())
    say(f"Wrote {path}", err=True)
    if opens:
        import webbrowser
        from pathlib import Path

        if not webbrowser.open(Path(path).resolve().as_uri()):
            say("No browser could be started; open the file yourself.", err=True)


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--home",
    type=click.Path(file_okay=False),
    help="Keep the demo in this folder, to explore it with DELEGATION_HOME.",
)
@click.argument("report_options", nargs=-1, type=click.UNPROCESSED)
def demo(home: str | None, report_options: tuple[str, ...]) -> None:
    """Report on a sample week of logs, in a home of its own.

    Any option of `report` may follow. Your own logs and history are not touched.
    """
    import tempfile

    from delegation.demo import build_home

    with tempfile.TemporaryDirectory(prefix="delegation-demo-") as temporary:
        os.environ["DELEGATION_HOME"] = build_home(home or temporary)
        say("A made-up week of Claude Code and Codex logs, read as yours would be.", err=True)
        say(err=True)
        with report.make_context("report", list(report_options)) as context:
            report.invoke(context)
    if home:
        say(err=True)
        say(f"Explore it with DELEGATION_HOME={home} and any command, such as top.", err=True)
