"""A module per agent: where its logs are, and which calls they hold."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from delegation.agents.claude import reader as claude
from delegation.agents.codex import reader as codex
from delegation.agents.collector import Collector
from delegation.agents.copilot import reader as copilot
from delegation.agents.gemini import reader as gemini
from delegation.agents.opencode import reader as opencode
from delegation.cache.positions import Position
from delegation.config import settings

if TYPE_CHECKING:
    from delegation.agents.listing import Root
    from delegation.config.schema import Settings


class Agent(Protocol):
    @property
    def VARIABLES(self) -> tuple[str, ...]:
        """The environment variables that move its home."""

    @property
    def FOLDERS(self) -> Mapping[str, int]:
        """The folders under its home that hold logs, and how deep in them."""

    @property
    def SUFFIXES(self) -> tuple[str, ...]:
        """How the names of its logs end."""

    def home(self) -> str: ...

    def read(self, found: Collector, position: Position) -> int:
        """Add what is new since `position`, update that, and return the bytes read."""


AGENTS: dict[str, Agent] = {
    "claude": claude,
    "codex": codex,
    "opencode": opencode,
    "gemini": gemini,
    "copilot": copilot,
}


def load_settings() -> Settings:
    return settings.load(AGENTS)


def variables(chosen: Settings) -> list[str]:
    """The environment variables that decide where logs are looked for."""
    return [
        v for name, agent in AGENTS.items() if name not in chosen["logs"] for v in agent.VARIABLES
    ]


def homes(name: str, chosen: Settings) -> list[str]:
    folders = chosen["logs"].get(name, [AGENTS[name].home()])
    return [os.path.abspath(os.path.expanduser(folder)) for folder in folders]


def roots(chosen: Settings) -> list[Root]:
    return [
        {
            "agent": name,
            "folder": os.path.normpath(os.path.join(home, folder)),
            "suffixes": list(agent.SUFFIXES),
            "depth": depth,
        }
        for name, agent in AGENTS.items()
        for home in homes(name, chosen)
        for folder, depth in agent.FOLDERS.items()
    ]
