"""What `install` finds on this machine."""

from typing import NamedTuple

from delegation import agents
from delegation.agents.adapter import COMMAND, MCP, SUBAGENT
from delegation.agents.claude.setup import Setup
from delegation.cache.snapshot import Route, Snapshot
from delegation.gate import routes
from delegation.hook import dialects
from delegation.hook.claude import CLAUDE
from delegation.hook.dialect import Dialect
from delegation.install import effective_verdict, health

_WAYS = {COMMAND: "started by a command", SUBAGENT: "as a subagent", MCP: "through an MCP tool"}


class Survey(NamedTuple):
    lines: list[str]
    # Whether the user's route is a command, and what the gate would have the model run.
    is_by_command: bool = False
    command: str = ""


def of(dialect: Dialect, latest: Snapshot | None, folder: str) -> Survey:
    installed = routes.installed_delegates()
    lines = [f"Agents on PATH: {', '.join(installed) or 'none'}."]
    if dialect is CLAUDE:
        lines.append(f"Claude Code's sandbox is {'on' if Setup(folder).is_sandboxed else 'off'}.")
    if not latest:
        return Survey(lines)
    figures = latest["figures"]
    supervisors = [f"{known['agent']} on {known['model']}" for known in figures["supervisors"]]
    lines.append(f"Supervisors in your logs: {', '.join(supervisors) or 'none yet'}.")
    delegates = dict.fromkeys(map(_describe, figures["routes"]))
    lines.append(f"Delegates in your logs: {'; '.join(delegates) or 'none yet'}.")
    gate = effective_verdict.gate_for(dialect, latest, folder)
    route = gate.routes.known()[0]
    if gate.advice.text:
        lines.append(f"The gate will advise the model to {gate.advice.text.partition('. ')[0]}.")
    else:
        lines.append(f"As things stand the gate can only warn: {gate.advice.obstacle}.")
    for name, other in dialects.every().items():
        if other is not dialect and name in installed and not agents.get(name).supervises:
            lines.append(f"If {other.title} supervises too: `{health.install_command(other)}`.")
    return Survey(lines, route["how"] in (COMMAND, routes.CUSTOM), gate.advice.command)


def _describe(route: Route) -> str:
    model = f" on {route['model']}" if route["model"] else ""
    return f"{route['agent']}{model}, {_WAYS[route['how']]}"
