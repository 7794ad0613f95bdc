"""All that is particular to an agent. This is the registry, and each has a package of its own."""

import os
from importlib import import_module

from delegation.agents.adapter import Agent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from delegation.agents.listing import Root

    # The `[logs]` setting: homes by agent.
    Homes = Mapping[str, Sequence[str]]

NAMES = ("claude", "codex", "opencode", "gemini", "copilot")
# The pair that is named when no logs are found.
USUAL = ("claude", "codex")


def get(name: str) -> Agent:
    """Return the agent of that name. One that has no reader here gets the defaults."""
    if name not in NAMES:
        return Agent()
    agent: Agent = import_module(f"{__name__}.{name}").AGENT
    return agent


def every() -> list[Agent]:
    return [get(name) for name in NAMES]


def log_location_variables(chosen: Homes) -> list[str]:
    """List the environment variables that decide where logs are looked for."""
    unlisted = [agent for agent in every() if agent.name not in chosen]
    return [name for agent in unlisted for name in (agent.variable, agent.log_variable) if name]


def describe_home_variables() -> str:
    return " or ".join(get(name).variable for name in USUAL)


def homes(agent: Agent, chosen: Homes) -> list[str]:
    folders = chosen.get(agent.name, agent.homes())
    return [os.path.abspath(os.path.expanduser(folder)) for folder in folders]


def roots(chosen: Homes) -> list[Root]:
    found: list[Root] = [
        {
            "agent": agent.name,
            "folder": os.path.normpath(os.path.join(home, folder)),
            "is_pattern": any(mark in home for mark in "*?[") and not os.path.isdir(home),
            "suffixes": agent.suffixes,
            "depth": depth,
        }
        for agent in every()
        for home in homes(agent, chosen)
        for folder, depth in agent.folders
    ]
    for agent in every():
        log = os.environ.get(agent.log_variable, "") if agent.log_variable else ""
        if agent.name not in chosen and os.path.isabs(log):
            folder, name = os.path.split(log)
            found.append(
                {
                    "agent": agent.name,
                    "folder": folder,
                    "is_pattern": False,
                    "suffixes": (name,),
                    "depth": 0,
                }
            )
    return found


def hanging_command(name: str, arguments: Sequence[str]) -> str:
    """Name the command, such as `codex exec`, if it waits for ever on an open standard input."""
    hanging = get(name).hanging_commands if name in NAMES else ()
    return f"{name} {hanging[0]}" if any(word in hanging for word in arguments) else ""
