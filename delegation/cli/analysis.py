"""`top`, `compare`, `check` and `doctor`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from delegation.cli.common import (
    Scope,
    json_option,
    output_file,
    print_json,
    say,
    scope_options,
    to_json,
)

if TYPE_CHECKING:
    from delegation.doctor.result import Check
    from delegation.queries.ledger import Ledger
    from delegation.queries.rate import Selection


@click.command()
@scope_options
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 10**6),
    default=10,
    show_default=True,
    metavar="N",
    help="How many.",
)
@json_option
def top(scope: Scope, limit: int, as_json: bool) -> None:
    """List the supervisor's largest hand-typed writes."""
    from delegation.queries.top import largest_writes

    writes, project = scope.ask(
        lambda ledger, selection: (largest_writes(ledger, selection, limit), selection.project)
    ).answer
    document = {
        "schema": 1,
        "window": scope.window.describe(),
        "project": project,
        "writes": writes,
    }
    if as_json:
        print_json(document)
    else:
        from delegation.views.report import show_top

        show_top(document)


@click.command()
@scope_options
@json_option
def compare(scope: Scope, as_json: bool) -> None:
    """Set the real rate beside the measures that mislead."""
    from delegation.queries.compare import build

    document = scope.ask(build, tokens=True).answer
    if as_json:
        print_json(document)
    else:
        from delegation.views.report import show_comparison

        show_comparison(document)


def _rate(text: str) -> float:
    try:
        rate = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise click.BadParameter(f"{text!r} is not a rate; write it like 0.5 or 50%")
    return rate


@click.command()
@click.option(
    "--min", "minimum", required=True, type=_rate, metavar="RATE", help="Such as 0.5 or 50%."
)
@click.option(
    "--min-lines",
    type=click.IntRange(0),
    metavar="N",
    help="Fewer is too little data.  [default: gate.min_lines]",
)
@click.option(
    "--out", type=click.Path(file_okay=False), help="Write summary.md and metrics.json here."
)
@scope_options
@json_option
def check(
    scope: Scope, minimum: float, min_lines: int | None, out: str | None, as_json: bool
) -> None:
    """Hold the rate to a minimum, for pre-push hooks and scripts.

    Exits 0 on a pass, 1 on a fail and 3 when there is too little data.
    """
    from delegation.queries import check as threshold
    from delegation.views.wording import window

    document = scope.ask(
        lambda ledger, selection: threshold.evaluate(ledger, selection, minimum, min_lines)
    ).answer
    if out:
        summary = threshold.summary(document, window(document)).encode()
        for name, content in (("summary.md", summary), ("metrics.json", to_json(document) + b"\n")):
            with output_file(os.path.join(out, name)) as file:
                file.write(content)
    if as_json:
        print_json(document)
    else:
        say(f"{document['result'].capitalize()}: {document['reason']}.")
        if document["result"] == threshold.FAIL:
            for write in document["largest_writes"][:3]:
                say(f"{write['lines']:7,} lines typed into {write['file'] or 'an inline program'}")
    sys.exit(threshold.EXIT_CODES[document["result"]])


@click.command()
@scope_options
@json_option
def doctor(scope: Scope, as_json: bool) -> None:
    """Check the number and the setup on your own logs. Exits 1 on a failure."""
    from delegation.agents.registry import load_settings
    from delegation.doctor import numbers, surroundings
    from delegation.doctor.result import FAIL

    def examine(
        ledger: Ledger, selection: Selection
    ) -> tuple[list[Check], list[tuple[str, str, int]]]:
        checks = [*numbers.sides(ledger, selection), numbers.fresh_read(ledger)]
        checks += [numbers.format_drift(ledger, selection), numbers.client_versions(ledger)]
        return checks, numbers.recent_calls(ledger)

    settings, outcome = load_settings(), scope.ask(examine, holds_history=True)
    checks, recent = outcome.answer
    checks += [
        numbers.hook_agreement(recent),
        numbers.second_run(outcome.scan["files"]),
        surroundings.log_folders(settings),
        *surroundings.unreadable(outcome.scan),
        surroundings.hooks(),
        surroundings.watcher(),
        surroundings.retention(settings),
        surroundings.stalled_runs(),
        surroundings.recent_faults(),
    ]
    failed = any(check.status == FAIL for check in checks)
    if as_json:
        print_json({"schema": 1, "ok": not failed, "checks": [check._asdict() for check in checks]})
    else:
        from delegation.views.terminal import Terminal

        terminal = Terminal()
        for name, status, detail, next_step in checks:
            style = {"pass": "green", "warn": "bold yellow", "fail": "bold red"}[status]
            terminal.paragraph((status, style), "  ", (f"{name}: ", "bold"), detail, hanging=6)
            if next_step:
                terminal.paragraph(next_step, indent=6)
    sys.exit(1 if failed else 0)
