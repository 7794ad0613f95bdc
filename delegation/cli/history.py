"""The `history` command."""

import os

import click
from msgspec import to_builtins

from delegation.cli.output import confirm, json_option, print_json, say, yes_option
from delegation.cli.query_options import updated
from delegation.history import commit_marker, transfer
from delegation.ingest.update import Update
from delegation.phrases import plural, size
from delegation.queries.history_status import HistoryStatus, overview

_KINDS = {"backup": "Backup", "older format": "From before an upgrade", "damaged": "Damaged"}


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def history(context: click.Context, as_json: bool) -> None:
    """Show the history and its backups, or move it to another machine.

    Every row is checked, and a notice of damage is shown for the last time.
    """
    if context.invoked_subcommand:
        return
    kept = _overview(updated(verify=True))
    if as_json:
        print_json({"schema": 1, **to_builtins(kept)})
    else:
        _show(kept)
    if kept.recovery:
        commit_marker.note_seen()


def _overview(done: Update) -> HistoryStatus:
    return overview(done.ledger, commit_marker.load())


def _holdings(kept: HistoryStatus) -> str:
    if not kept.calls:
        return "no lines yet"
    counts = f"{plural(kept.lines, 'line')} in {plural(kept.sessions, 'session')}"
    return f"{counts}, from {kept.since} to {kept.until}"


def _show(kept: HistoryStatus) -> None:
    say(f"History: {kept.path} ({size(kept.bytes)}, format {kept.format})")
    say(f"It holds {_holdings(kept)}.")
    for copy in kept.backups:
        when = copy.time[:16].replace("T", " ")
        say(f"{_KINDS[copy.kind]}: {copy.path} ({size(copy.bytes)}, {when})")
    if kept.backed_up:
        say("The history and its backup are verified, and hold the same.")
    if kept.recovery:
        say(f"Note: {kept.recovery}.")
    say("The backup is on the same disk. `delegation history backup FILE` writes one elsewhere.")


@history.command()
@click.argument("file", type=click.Path(dir_okay=False))
@yes_option
def backup(file: str, yes: bool) -> None:
    """Write a verified copy of the history to FILE."""
    if not os.path.isdir(os.path.dirname(os.path.realpath(file))):
        raise click.UsageError(f"there is no folder {os.path.dirname(file)}")
    if os.path.exists(file):
        confirm(f"Replace {file}?", yes)
    kept = _overview(updated())
    transfer.save_as(file)
    say(f"Wrote {file}, with {_holdings(kept)}.")
    say("`delegation history restore FILE` adds it to the history of any machine.")


@history.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
def restore(file: str) -> None:
    """Add what FILE holds to the history. Nothing is counted twice."""
    before = _overview(updated())
    transfer.restore(file)
    after = _overview(updated())
    change = after.lines - before.lines
    say(f"Restored {file}: {plural(abs(change), 'line')} {'fewer' if change < 0 else 'more'}.")
    say(f"The history now holds {_holdings(after)}.")
