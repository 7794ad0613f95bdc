"""Gemini CLI."""

import os

from delegation.agents.adapter import Agent


class Gemini(Agent):
    name = "gemini"
    variable = "GEMINI_CLI_HOME"
    default_folder = "~"
    subfolder = ".gemini"
    folders = (("tmp", 3),)
    suffixes = (".jsonl", ".json")
    writing_options = ("--approval-mode", "auto_edit", "--skip-trust")
    resume = "gemini --resume {}"
    resume_options = ("--resume", "{}")
    flags = ("-y", "--yolo", "-s", "--sandbox", "-d", "--debug", "--skip-trust")
    list_options = ("--allowed-tools", "--include-directories", "--extensions", "--policy")
    session_options = ("-p", "--prompt", "-r", "--resume", "--session-id")
    aliases = ("gemini-cli",)

    def homes(self) -> list[str]:
        """List its homes. Under the macOS sandbox it logs to the second."""
        return [self.home(), os.path.expanduser("~/.cache/.gemini")]


AGENT = Gemini()
