"""The `forget` command."""

from datetime import datetime, timedelta
from typing import Any

import click

from delegation.cli.output import confirm, say, yes_option
from delegation.cli.query_options import DATE, WindowOptions
from delegation.history import purge
from delegation.history.forget import ForgetScope
from delegation.history.forget import forget as remove
from delegation.jobs import records
from delegation.phrases import plural
from delegation.queries import calls, retained_roles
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
    scope = WindowOptions(days=None, **options)
    if before and scope.until:
        raise click.UsageError("choose one of --before and --until")
    if before:
        scope = scope._replace(until=max(before, datetime(1970, 1, 2)) - timedelta(days=1))
    if not (scope.since or scope.until or scope.project or scope.all_time):
        raise click.UsageError("say what to forget: --before, --since, --until, --project or --all")
    dated = scope.since or scope.until
    ledger, selection = (scope if dated else scope._replace(all_time=True)).select()
    extent, window = calls.count_calls_and_lines(ledger, selection), selection.window
    what = f"{plural(extent.lines, 'line')} in {plural(extent.calls, 'call')}"
    what += f": {wording.window(selection)}"
    # A folder with no history is named by its path, and can still have runs.
    project = selection.project
    folders = (ledger.projects.folders_of(project) or [project]) if project else None
    named = ForgetScope(window.starts, window.ends, folders)
    spare = "".join(f" {path} goes too, whole." for path in purge.spare_copies())
    if loss := records.warning_of_loss(purge.jobs_between(*named)):
        say(loss, err=True)
    confirm(f"Forget {what}?{spare} This cannot be undone.", yes)
    tombstone = remove(named, retained_roles.for_forgetting(ledger, named))
    say(f"Forgot {what}.")
    for job in purge.jobs_in(tombstone):
        say(f"Run {job.id} is still going, so its output stays. Forget again once it has ended.")
