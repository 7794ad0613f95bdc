"""`demo`."""

import os
import tempfile

import click

from delegation.cli.output import say
from delegation.cli.report import report
from delegation.demo import build_home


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
    with tempfile.TemporaryDirectory(prefix="delegation-demo-") as temporary:
        os.environ["DELEGATION_HOME"] = build_home(home or temporary)
        say("A made-up week of Claude Code and Codex logs, read as yours would be.", err=True)
        say(err=True)
        with report.make_context("report", list(report_options)) as context:
            report.invoke(context)
    if home:
        say(err=True)
        say(f"Explore it with DELEGATION_HOME={home} and any command, such as top.", err=True)
