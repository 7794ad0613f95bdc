"""`config`, `cache` and `completion`."""

import os
from typing import Any

import click

from delegation.cli.common import json_option, print_json, say, show
from delegation.config import paths
from delegation.phrases import plural


@click.command()
@json_option
def config(as_json: bool) -> None:
    """Show the settings in force, and every path that we use."""
    import json

    from delegation import faults
    from delegation.agents import registry as agents
    from delegation.queries.window import Zone

    chosen = agents.load_settings()
    settings: dict[str, Any] = {
        **chosen,
        "timezone": Zone(chosen["timezone"]).name,
        "logs": {name: agents.homes(name, chosen) for name in agents.AGENTS},
    }
    places = {
        "config": paths.config_file(),
        "data": paths.data().rstrip(os.sep),
        "history": paths.history_file(),
        "faults": faults.log_file(),
        "cache": paths.cache(),
        "claude_settings": paths.claude_settings(),
    }
    if as_json:
        print_json({"schema": 1, "paths": places, "settings": settings})
        return
    for name, path in places.items():
        show(f"# {name + ':':17}{path}{'' if os.path.exists(path) else '  (not there)'}")
    say()
    for name, value in settings.items():
        if isinstance(value, str):
            show(f"{name} = {json.dumps(value)}")
            continue
        for table in value if isinstance(value, list) else [value]:
            say()
            say(f"[[{name}]]" if isinstance(value, list) else f"[{name}]")
            for key, setting in table.items():
                show(f"{key} = {json.dumps(setting, ensure_ascii=False)}")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def cache(context: click.Context, as_json: bool) -> None:
    """Show the cache, which only saves time."""
    if context.invoked_subcommand:
        return
    from delegation.cache import positions
    from delegation.install import removal
    from delegation.system import files

    size = sum(sum(files.signature(path)[:1]) for path in removal.cache_files())
    logs = len(positions.load().logs)
    if as_json:
        print_json({"schema": 1, "path": paths.cache(), "bytes": size, "logs": logs})
    else:
        say(paths.cache())
        say(f"{size / 1000:,.0f} kB, with read positions for {plural(logs, 'log')}.")
        say("`delegation cache clear` empties it and changes no number.")


@cache.command()
def clear() -> None:
    """Empty the cache. The history stays."""
    from delegation.install import removal

    removal.clear_cache()
    say("Cleared the cache. The next report reads the logs again.")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for shell completion.

    For example, put `eval "$(delegation completion bash)"` in ~/.bashrc.
    """
    from click.shell_completion import shell_complete

    root = context.find_root().command
    shell_complete(root, {}, "delegation", "_DELEGATION_COMPLETE", f"{shell}_source")
