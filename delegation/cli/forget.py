"""`forget`."""

import glob
from datetime import datetime, timedelta
from typing import Any

import click

from delegation.cli.asking import DATE, Scope
from delegation.cli.output import confirm, say, yes_option
from delegation.config import paths
from delegation.history.forget import forget as remove
from delegation.phrases import plural
from delegation.queries import calls
from delegation.views import wording


@click.command()
@click.option("--before", type=DATE, metavar="DATE", help="Every day before this one.")
@click.option("--since", type=DATE, metavar="DATE", help="From this day.")
@click.option("--until", type=DATE, metavar="DATE", help="Up to and including this day.")
@click.option("--project", metavar="NAME|PATH", help="In this project.")
@click.option("--all", "all_time", is_flag=True, help="Everything so far.")
@click.option("--timezone", metavar="ZONE", help="Days in this zone.")
@yes_option
def forget(before: datetime | None, yes: bool, **options: Any) -> None:
    """Remove history by date or project, for good.

    Reading the logs again does not bring it back. The logs themselves are not touched.
    """
    scope = Scope(days=None, **options)
    if before and scope.until:
        raise click.UsageError("choose one of --before and --until")
    if before:
        scope = scope._replace(until=max(before, datetime(1970, 1, 2)) - timedelta(days=1))
    if not (scope.since or scope.until or scope.project or scope.all_time):
        raise click.UsageError("say what to forget: --before, --since, --until, --project or --all")
    dated = scope.since or scope.until
    ledger, selection = (scope if dated else scope._replace(all_time=True)).select()
    extent, window = calls.extent(ledger, selection), selection.window
    what = f"{plural(extent.lines, 'line')} in {plural(extent.calls, 'call')}"
    what += f": {wording.window(selection)}"
    confirm(f"Forget {what}? This cannot be undone.", yes)
    folders = ledger.projects.folders_of(selection.project) if selection.project else None
    remove(ledger.store, window.starts, window.ends, folders)
    say(f"Forgot {what}.")
    for kept in glob.glob(glob.escape(paths.history_file()) + ".damaged-*"):
        say(f"{kept} was set aside earlier and may still hold some of it; delete it too.")
