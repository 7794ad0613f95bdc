"""OpenCode."""

import os

from delegation.agents.adapter import Agent


class OpenCode(Agent):
    name = "opencode"
    variables = ("XDG_DATA_HOME",)
    folders = ((".", 0),)
    suffixes = (".db",)

    def home(self) -> str:
        return os.path.join(os.environ.get("XDG_DATA_HOME") or "~/.local/share", "opencode")


AGENT = OpenCode()
