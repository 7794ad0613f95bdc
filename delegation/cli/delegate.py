"""The `delegate` command."""

import os
import shutil

import click

from delegation.cli import gate_snapshot
from delegation.cli.run import run
from delegation.gate import routes
from delegation.install import effective_verdict


@click.command()
@click.option("--stdin", "source", metavar="FILE", help="The brief.  [default: standard input]")
@click.pass_context
def delegate(context: click.Context, source: str | None) -> None:
    """Give a brief to your usual delegate, as `run` would.

    It starts nothing else, so a permission or sandbox rule for it lets no other command through.
    """
    latest = gate_snapshot.current()
    gate = effective_verdict.gate_for(effective_verdict.clients(latest)[0], latest, os.getcwd())
    if chosen := routes.chosen_command(latest["settings"]):
        command = [shutil.which("sh") or "bash", "-c", chosen]
    else:
        command = gate.routes.command(gate.caller.author)
    context.invoke(run, source=source, at_root=True, command=tuple(command))
