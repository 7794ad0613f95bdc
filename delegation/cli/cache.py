"""The `cache` command."""

import os

import click

from delegation.cache import clearing, idle_trees, positions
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
    taken = sum(
        files.disk_usage(p) if os.path.isdir(p) else files.size(p) for p in clearing.contents()
    )
    sets = idle_trees.every()
    in_trees = sum(map(files.disk_usage, sets))
    logs = len(positions.load())
    if as_json:
        trees = {"tree_sets": len(sets), "tree_bytes": in_trees}
        print_json(
            {"schema": 1, "path": paths.cache(), "bytes": taken + in_trees, "logs": logs, **trees}
        )
    else:
        say(paths.cache())
        say(f"{size(taken)}, with read positions for {plural(logs, 'log')}.")
        if sets:
            say(f"{size(in_trees)} more in {plural(len(sets), 'set')} of idle trees.")
        say("`delegation cache clear` empties it and changes no number.")


@cache.command()
def clear() -> None:
    """Empty the cache. The history stays."""
    clearing.clear()
    say("Cleared the cache. The next report reads the logs again.")
