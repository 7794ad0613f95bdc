"""OpenCode."""

from delegation.agents.adapter import Agent


class OpenCode(Agent):
    name = "opencode"
    variable = "XDG_DATA_HOME"
    default_folder = "~/.local/share"
    subfolder = "opencode"
    folders = ((".", 0),)
    suffixes = (".db",)


AGENT = OpenCode()
