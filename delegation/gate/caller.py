"""Whoever the gate would speak to. Each client's dialect has a subclass."""

from delegation.agents.adapter import AuthorTraits
from delegation.cache.snapshot import Route
from delegation.gate.roles import Rules, role_of


class Advice:
    """How to hand work over by one route, or else why that would fail."""

    __slots__ = ("command", "obstacle", "text")

    def __init__(self, text: str = "", command: str = "", obstacle: str = "") -> None:
        self.text = text
        self.command = command
        self.obstacle = obstacle


class Caller:
    # The role that it has from whoever started it, if that can be seen.
    inherited = ""
    # Why it must not be denied, whatever the route.
    doubt = ""
    # Whether its shell has the hook's PATH. A login shell may not.
    shares_path = True
    # What a denial can truly say about the call.
    refusal = "Denied; nothing was written."

    def __init__(self, author: AuthorTraits) -> None:
        self.author = author

    def role(self, rules: Rules) -> str:
        return role_of(self.author, rules, self.inherited)

    def to_run(self, command: str) -> Advice:
        """Return the advice for a shell command that reads a brief from standard input."""
        raise NotImplementedError

    def to_spawn(self, route: Route) -> Advice:
        """Return the advice for a subagent on the route's model."""
        raise NotImplementedError
