"""The `gate` command."""

import os

import click

from delegation.cli.group import LazyGroup
from delegation.cli.output import say
from delegation.durations import to_seconds
from delegation.gate import state
from delegation.phrases import duration
from delegation.system.repository import root_of

_COMMANDS = {
    "arm": "Let the gate deny calls, after showing what it would have denied.",
    "disarm": "Go back to warning only.",
    "log": "List past warnings and denials, and whether a delegation followed.",
    "pause": "Silence the gate for a while, such as 30m or 2h.",
    "resume": "End every pause.",
    "status": "Say what would happen to a large write here, and what would change that.",
}


@click.group(cls=LazyGroup, sections={"Commands": _COMMANDS}, package=__package__)
def gate() -> None:
    """See and control warning and blocking."""


@gate.command()
def disarm() -> None:
    """Go back to warning only."""
    state.disarm()
    say("Disarmed: the gate only warns.")


@gate.command()
@click.argument("length", metavar="DURATION", type=to_seconds)
@click.option("--project", is_flag=True, help="Only in the current project.")
def pause(length: float, project: bool) -> None:
    """Silence the gate for a while, such as 30m or 2h."""
    root = root_of(os.getcwd()) if project else ""
    state.pause(length, root)
    say(f"Paused for {duration(length)}" + (f" in {root}." if root else "."))


@gate.command()
def resume() -> None:
    """End every pause."""
    state.resume()
    say("Resumed.")
