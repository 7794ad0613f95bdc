"""The `gate log` command."""

import sys

import click

from delegation.cli.output import json_option, print_json, say
from delegation.cli.query_options import updated
from delegation.gate import log as gate_log
from delegation.phrases import percent, plural
from delegation.queries.gate_history import delegated_after
from delegation.queries.window import Zone
from delegation.views.terminal import Terminal


@click.command()
@click.option(
    "--limit", type=click.IntRange(1), default=30, show_default=True, help="The latest N."
)
@json_option
def log(limit: int, as_json: bool) -> None:
    """List past warnings and denials, and whether a delegation followed."""
    spoken = [event for event in gate_log.events() if event["action"] != gate_log.ATTEMPT]
    events, ledger = spoken[-limit:], updated().ledger
    followed = delegated_after(ledger, [(event["at"], event["cwd"]) for event in events])
    zone = Zone(ledger.settings["timezone"])
    times = [zone.timestamp(event["at"]) for event in events]
    entries = list(zip(times, events, followed, strict=True))
    if as_json:
        listed = [{"time": at, **event, "delegated_after": lines} for at, event, lines in entries]
        print_json({"schema": 1, "events": listed})
    elif not events:
        say("The gate has not warned or denied yet.")
    else:
        rows = [
            [
                at[:16].replace("T", " "),
                "denied" if event["action"] == "deny" else "warned",
                f"{event['lines']:,}",
                percent(event["rate"]),
                f"yes, {plural(lines, 'line')}" if lines else "no",
                event["path"] or event["tool"],
            ]
            for at, event, lines in entries
        ]
        terminal = Terminal()
        terminal.table(["Time", "Action", ">Lines", ">Rate", "Delegated after", "File"], rows, [5])
        sys.stdout.write(terminal.text())
