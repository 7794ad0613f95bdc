"""Choose the route to advise: the latest that has worked for this user, and is not failing."""

import os
import time

from delegation import agents
from delegation.agents.adapter import COMMAND, DELEGATE, MCP, SUBAGENT, AuthorTraits, cost_tier
from delegation.cache.snapshot import Route, Snapshot
from delegation.config.settings import DEFAULTS, Settings
from delegation.errors import DelegationError
from delegation.gate.caller import Advice, Caller
from delegation.gate.place import Place
from delegation.gate.roles import role_when_handed_off
from delegation.phrases import duration
from delegation.system import programs

CUSTOM = "custom"


def _is_name(text: str) -> bool:
    """Say whether text is a plain name, since nothing else from a log may reach the model."""
    return text[:1].isalnum() and len(text) <= 80 and programs.is_plain(text)


def chosen_command(settings: Settings) -> str:
    """Return the user's own `delegate_command`, or nothing."""
    command = settings["gate"]["delegate_command"]
    return "" if command == DEFAULTS["gate"]["delegate_command"] else command


def installed_delegates() -> dict[str, str]:
    found = {agent.name: programs.find(agent.name) for agent in agents.every()}
    return {name: path for name, path in found.items() if path}


def _route(how: str, agent: str, model: str = "") -> Route:
    return {"how": how, "agent": agent, "model": model, "tool": ""}


def _guesses() -> list[Route]:
    commands = [name for name in installed_delegates() if not agents.get(name).supervises]
    spawning = [agent for agent in agents.every() if agent.cheap_model]
    return [_route(COMMAND, name) for name in commands] + [
        _route(SUBAGENT, agent.name, agent.cheap_model) for agent in spawning
    ]


class Routes:
    def __init__(self, latest: Snapshot, seen_at: dict[str, str], place: Place) -> None:
        """Gather the routes. `seen_at` has the path at which each agent's program once was."""
        self._latest, self._seen_at, self._place = latest, seen_at, place

    def known(self) -> list[Route]:
        if command := chosen_command(self._latest["settings"]):
            words = (os.path.basename(word) for word in command.split())
            agent = next((word for word in words if word in agents.NAMES), "")
            return [_route(CUSTOM, agent)]
        # With no evidence nothing is denied, so a guess costs little.
        return self._latest["figures"]["routes"] or _guesses()

    def advice(self, caller: Caller) -> Advice:
        """Advise a route that works. If none would, the advice has the obstacle of the latest."""
        first = Advice(obstacle="no way to hand work over is known")
        for number, route in enumerate(self.known()):
            advice = self._advise(route, caller)
            if not advice.obstacle:
                return advice
            first = first if number else advice
        return first

    def command(self, supervisor: AuthorTraits) -> list[str]:
        """Return the command of the latest sound route. Raises DelegationError if there is none."""
        known = [route for route in self.known() if route["how"] == COMMAND]
        obstacles = [self._obstacle(route, supervisor) for route in known]
        if "" not in obstacles:
            raise DelegationError(
                [*obstacles, "no delegate is known; set gate.delegate_command"][0]
            )
        return self._arguments(known[obstacles.index("")], supervisor)

    def _arguments(self, route: Route, supervisor: AuthorTraits) -> list[str]:
        agent = agents.get(route["agent"])
        # Where the agent may also supervise, its default model is the dear one.
        model = route["model"] if agent.supervises or agent.name == supervisor.agent else ""
        return agent.command(model, in_repository=bool(self._place.repository))

    def _obstacle(self, route: Route, supervisor: AuthorTraits) -> str:
        """Say what is wrong with the route itself, whatever the caller's tools."""
        agent, model = route["agent"], route["model"]
        left = self._latest["figures"]["spent_until"].get(agent, 0) - time.time()
        if left > 0:
            return f"{agent}'s quota is used up for another {duration(left)}"
        was_at = self._seen_at.get(agent) if route["how"] in (COMMAND, CUSTOM) else None
        if was_at and not os.path.exists(was_at) and not programs.find(agent):
            return f"{agent} is no longer installed"
        if route["how"] == CUSTOM:
            return ""
        unnamed = "set gate.delegate_command to a command that starts a cheaper model"
        if agent not in agents.NAMES:
            return f"it is not known how you start your delegate ({unnamed})"
        if route["how"] != MCP and (agent == supervisor.agent or agents.get(agent).supervises):
            if role_when_handed_off(AuthorTraits(agent, model), supervisor.model) != DELEGATE:
                return f"your delegate's model is no cheaper than this one ({unnamed})"
            # Another provider's model is reached through variables that no log shows.
            if not _is_name(model) or (agents.get(agent).supervises and not cost_tier(model)):
                return f"it is not known how you start your delegate ({unnamed})"
        return ""

    def _advise(self, route: Route, caller: Caller) -> Advice:
        if obstacle := self._obstacle(route, caller.author):
            return Advice(obstacle=obstacle)
        if route["how"] == SUBAGENT:
            return caller.to_spawn(route)
        if route["how"] == MCP:
            tool = f"`{route['tool']}`" if _is_name(route["tool"]) else route["agent"]
            return Advice(f"call your MCP tool {tool} with a brief")
        place = self._place
        if route["how"] == CUSTOM:
            command = chosen_command(self._latest["settings"])
            move = f"cd {programs.command_line(place.worktree)} && " if place.is_subfolder else ""
            advice = caller.to_run(move + command)
        else:
            ours = programs.delegation_command()
            program, *options = self._arguments(route, caller.author)
            if not caller.shares_path:
                ours, program = (programs.find(name) or name for name in (ours, program))
            root = ["--root"] if place.is_subfolder else []
            verify = ["--verify", "--rounds", "2"] if place.has_card else []
            run = [ours, "run", *root, *verify, "--"]
            advice = caller.to_run(programs.command_line(*run, program, *options))
        if place.is_subfolder and advice.text:
            advice.text += (
                ". The delegate starts in the repository's root, so give paths from there"
            )
        return advice
