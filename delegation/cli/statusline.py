"""The `statusline` command."""

import click

from delegation.cli.output import say
from delegation.hook.statusline import segment


@click.command()
def statusline() -> None:
    """Print one short segment for a status line."""
    say(segment())
