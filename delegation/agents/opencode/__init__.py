"""OpenCode."""

import os

from delegation.agents.adapter import Agent
from delegation.agents.listing import DATABASE


class OpenCode(Agent):
    name = "opencode"
    variable = "XDG_DATA_HOME"
    default_folder = "~/.local/share"
    subfolder = "opencode"
    folders = ((".", 0),)
    suffixes = DATABASE
    writing_options = ("run",)
    resume = "opencode run --session {}"
    resume_options = ("--session", "{}")
    flags = ("--auto", "--thinking", "--pure", "--print-logs", "--standalone", "-c", "--continue")
    session_options = ("-c", "--continue", "-s", "--session")
    service_note = (
        "OpenCode 2 may go on working in its shared service, unless it was run with --standalone."
    )
    aliases = ("opencode-ai", "kilo", "kilocode")
    log_variable = "OPENCODE_DB"

    def homes(self) -> list[str]:
        """List its home and that of Kilo, a fork with the same database."""
        return [self.home(), os.path.join(os.path.dirname(self.home()), "kilo")]


AGENT = OpenCode()
