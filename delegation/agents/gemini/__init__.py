"""Gemini CLI."""

from delegation.agents.adapter import Agent


class Gemini(Agent):
    name = "gemini"
    variable = "GEMINI_CLI_HOME"
    default_folder = "~"
    subfolder = ".gemini"
    folders = (("tmp", 3),)
    suffixes = (".jsonl", ".json")


AGENT = Gemini()
