"""Gemini CLI."""

import os

from delegation.agents.adapter import Agent


class Gemini(Agent):
    name = "gemini"
    variables = ("GEMINI_CLI_HOME",)
    folders = (("tmp", 3),)
    suffixes = (".jsonl", ".json")

    def home(self) -> str:
        return os.path.join(os.environ.get("GEMINI_CLI_HOME") or "~", ".gemini")


AGENT = Gemini()
