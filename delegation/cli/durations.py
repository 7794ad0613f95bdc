"""Durations on the command line."""

import re

import click

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(text: str) -> float:
    """Read a duration such as `90s`, `20m` or `1h30m`."""
    parts = re.findall(r"(\d{1,9}(?:\.\d+)?)([smhd])", text.lower())
    total = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if not total or "".join(map("".join, parts)) != text.lower():
        raise click.BadParameter(f"{text!r} is not a duration; write it like 90s, 20m, 2h or 1d")
    return total


idle_option = click.option(
    "--idle",
    type=seconds,
    default="10m",
    show_default=True,
    metavar="DURATION",
    help="A run with no progress for this long is stalled.",
)
