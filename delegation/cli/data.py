"""`export`, `sql` and `forget`."""

from __future__ import annotations

import glob
import io
import os
import sys
from datetime import datetime, timedelta
from typing import IO, TYPE_CHECKING

import click

from delegation.cli.common import (
    DATE,
    Scope,
    ask,
    confirm,
    json_option,
    output_file,
    print_json,
    say,
    scope_options,
    yes_option,
)
from delegation.config import paths
from delegation.phrases import plural

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger
    from delegation.queries.rate import Selection

_FORMATS = ("parquet", "csv", "json")


@click.command()
@scope_options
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
def export(scope: Scope, form: str | None, out: str, anonymize: bool) -> None:
    """Write the counted lines to a file, a row per call and file.

    With no window it exports all of the history.
    """
    from delegation.queries import exports

    extension = out.rpartition(".")[2].lower()
    form = form or (extension if extension in _FORMATS else "parquet")
    scope.all_time |= not (scope.days or scope.since or scope.until)

    def write(ledger: Ledger, selection: Selection) -> int:
        ledger.store.db.execute(
            f"CREATE TEMP TABLE export AS {exports.query(ledger, selection, anonymize)}"
        )
        with output_file(out) as file:
            _write_export(ledger, form, file)
        return int(ledger.store.rows("SELECT count(*) FROM export")[0][0])

    say(f"Wrote {plural(scope.ask(write).answer, 'row')} to {out}", err=True)


def _write_export(ledger: Ledger, form: str, file: IO[bytes]) -> None:
    import shutil
    import tempfile

    from delegation.views.spreadsheet import write_csv

    db = ledger.store.db
    as_text = "SELECT * REPLACE (strftime(time, '%Y-%m-%dT%H:%M:%S.%gZ') AS time) FROM export"
    if form == "csv":
        result = db.execute(as_text)
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        batches = iter(lambda: result.fetchmany(10_000), [])
        write_csv(text, [c[0] for c in result.description], (r for rows in batches for r in rows))
        text.detach()
        return
    # Marked as UTC, so that no reader takes it for local time.
    in_utc = "SELECT * REPLACE (timezone('UTC', time) AS time) FROM export"
    query, options = (
        (as_text, "json, ARRAY") if form == "json" else (in_utc, "parquet, COMPRESSION zstd")
    )
    with tempfile.TemporaryDirectory() as folder:
        draft = os.path.join(folder, "export")
        db.execute(f"COPY ({query}) TO ? (FORMAT {options})", [draft])
        with open(draft, "rb") as written:
            shutil.copyfileobj(written, file)


@click.command()
@click.argument("query")
@click.option("--timezone", metavar="ZONE", help="The zone of the `day` column.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def sql(query: str, timezone: str | None, as_json: bool, as_csv: bool) -> None:
    """Run a read-only SQL query.

    The views are writes, days and log_days.
    """
    from delegation.queries import user_sql as queries
    from delegation.queries.window import Zone

    columns, rows = ask(
        lambda ledger: queries.run(ledger, query, Zone(timezone or ledger.settings["timezone"]))
    ).answer
    if as_json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif as_csv:
        from delegation.views.spreadsheet import write_csv

        write_csv(sys.stdout, columns, rows)
    else:
        from delegation.views.terminal import Terminal

        numeric = [
            any(isinstance(row[i], (int, float)) for row in rows) for i in range(len(columns))
        ]
        header = [">" * right + name for right, name in zip(numeric, columns, strict=True)]
        Terminal().table(header, (["NULL" if v is None else str(v) for v in row] for row in rows))


@click.command()
@click.option("--before", type=DATE, metavar="DATE", help="Every day before this one.")
@click.option("--since", type=DATE, metavar="DATE", help="From this day.")
@click.option("--until", type=DATE, metavar="DATE", help="Up to and including this day.")
@click.option("--project", metavar="NAME|PATH", help="In this project.")
@click.option("--all", "all_time", is_flag=True, help="Everything so far.")
@click.option("--timezone", metavar="ZONE", help="Days in this zone.")
@yes_option
def forget(before: datetime | None, yes: bool, **options: object) -> None:
    """Remove history by date or project, for good.

    Reading the logs again does not bring it back. The logs themselves are not touched.
    """
    from delegation.history import forget as forgetting
    from delegation.install import removal
    from delegation.views.wording import window

    scope = Scope({**options, "days": None})
    if before and scope.until:
        raise click.UsageError("choose one of --before and --until")
    scope.until = max(before, datetime(1970, 1, 2)) - timedelta(days=1) if before else scope.until
    if not (scope.since or scope.until or scope.project or scope.all_time):
        raise click.UsageError("say what to forget: --before, --since, --until, --project or --all")
    scope.all_time |= not (scope.since or scope.until)
    (calls, lines), project = scope.ask(
        lambda ledger, selection: (forgetting.extent(ledger, selection), selection.project)
    ).answer
    span = window({"window": scope.window.describe(), "project": project})
    what = f"{plural(lines, 'line')} in {plural(calls, 'call')}: {span}"
    confirm(f"Forget {what}? This cannot be undone.", yes)
    scope.ask(forgetting.forget, holds_history=True)
    removal.clear_cache()
    say(f"Forgot {what}.")
    for kept in glob.glob(glob.escape(paths.history_file()) + ".damaged-*"):
        say(f"{kept} was set aside earlier and may still hold some of it; delete it too.")
