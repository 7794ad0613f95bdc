"""`cache`."""

import click

from delegation.cache import clearing
from delegation.cli.output import json_option, print_json, say
from delegation.config import paths
from delegation.phrases import plural, size
from delegation.system import files


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def cache(context: click.Context, as_json: bool) -> None:
    """Show the cache, which only saves time."""
    if context.invoked_subcommand:
        return
    from delegation.cache import positions

    taken = sum(map(files.size, clearing.contents()))
    logs = len(positions.load())
    if as_json:
        print_json({"schema": 1, "path": paths.cache(), "bytes": taken, "logs": logs})
    else:
        say(paths.cache())
        say(f"{size(taken)}, with read positions for {plural(logs, 'log')}.")
        say("`delegation cache clear` empties it and changes no number.")


@cache.command()
def clear() -> None:
    """Empty the cache. The history stays."""
    clearing.clear()
    say("Cleared the cache. The next report reads the logs again.")
