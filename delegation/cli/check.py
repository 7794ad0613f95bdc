"""The `check` command."""

import os
import sys

import click

from delegation.cli.output import json_option, output_file, print_json, say, to_json
from delegation.cli.query_options import WindowOptions, window_options
from delegation.queries.check import FAIL, PASS, TOO_LITTLE_DATA, evaluate
from delegation.views import documents, markdown

_EXIT_CODES = {PASS: 0, FAIL: 1, TOO_LITTLE_DATA: 3}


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
@window_options
@json_option
def check(
    scope: WindowOptions, minimum: float, min_lines: int | None, out: str | None, as_json: bool
) -> None:
    """Hold the rate to a minimum, for pre-push hooks and scripts.

    Exits 0 on a pass, 1 on a fail and 3 when there is too little data.
    """
    outcome = evaluate(*scope.select(), minimum, min_lines)
    if out:
        with output_file(os.path.join(out, "summary.md")) as file:
            file.write(markdown.summary(outcome).encode())
        with output_file(os.path.join(out, "metrics.json")) as file:
            file.write(to_json(documents.check(outcome)).encode())
    if as_json:
        print_json(documents.check(outcome))
    else:
        say(f"{outcome.result.capitalize()}: {outcome.reason}.")
        for write in outcome.largest_writes[:3] if outcome.result == FAIL else ():
            say(f"{write.lines:7,} lines typed into {write.file or 'an inline program'}")
    sys.exit(_EXIT_CODES[outcome.result])
