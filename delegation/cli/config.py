"""The `config` command."""

import json
import os

import click

from delegation import agents, faults
from delegation.agents.claude import AGENT as CLAUDE
from delegation.cli.output import json_option, print_json, print_verbatim, say
from delegation.config import paths
from delegation.config.settings import load
from delegation.queries.window import Zone


@click.command()
@json_option
def config(as_json: bool) -> None:
    """Show the settings in force, and every path that we use."""
    chosen = load()
    settings: dict[str, object] = {
        **chosen,
        "timezone": Zone(chosen["timezone"]).name,
        "logs": {agent.name: agents.homes(agent, chosen["logs"]) for agent in agents.every()},
    }
    places = {
        "config": paths.config_file(),
        "data": paths.data().rstrip(os.sep),
        "history": paths.history_file(),
        "faults": faults.log_file(),
        "cache": paths.cache(),
        "claude_settings": CLAUDE.settings_file(),
    }
    if as_json:
        print_json({"schema": 1, "paths": places, "settings": settings})
        return
    for name, path in places.items():
        print_verbatim(f"# {name + ':':17}{path}{'' if os.path.exists(path) else '  (not there)'}")
    say()
    for name, value in settings.items():
        if isinstance(value, str):
            print_verbatim(f"{name} = {json.dumps(value)}")
            continue
        header = f"[[{name}]]" if isinstance(value, list) else f"[{name}]"
        for table in value if isinstance(value, list) else [value]:
            assert isinstance(table, dict)
            say()
            say(header)
            for key, setting in table.items():
                print_verbatim(f"{key} = {json.dumps(setting, ensure_ascii=False)}")
