"""GitHub Copilot CLI."""

import os

from delegation.agents.adapter import Agent


class Copilot(Agent):
    name = "copilot"
    variables = ("COPILOT_HOME",)
    folders = (("session-state", 1),)
    session_prefix = rb"copilot --resume[= ]"
    call_mark = b'"tool.execution_start"'

    def home(self) -> str:
        return os.environ.get("COPILOT_HOME") or "~/.copilot"


AGENT = Copilot()
