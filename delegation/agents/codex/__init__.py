"""Codex."""

import os

from delegation.agents.adapter import Agent, AuthorTraits
from delegation.system import files

_PROGRAM_SOURCES = ("exec", "mcp", "")
_PROGRAM_ORIGINATORS = ("Claude Code", "codex_exec", "codex_sdk_ts")


class Codex(Agent):
    name = "codex"
    # The second is the script of Claude Code's Codex plugin.
    aliases = ("codex-cli", "codex-companion")
    session_variable = "CODEX_THREAD_ID"
    variable = "CODEX_HOME"
    default_folder = "~/.codex"
    folders = (("sessions", 12), ("archived_sessions", 12))
    suffixes = (".jsonl", ".jsonl.zst")
    session_prefix = rb'session id:(?:\x1b\[\d*m)? |"thread_id": ?"'
    writing_options = ("exec", "-s", "workspace-write")
    terminal_originator = "codex-tui"
    resume = "codex exec -s workspace-write resume {}"
    resume_options = ("resume", "{}", "-")
    flags = (
        *("--json", "--full-auto", "--yolo", "--oss", "--search", "--trust", "--ephemeral"),
        *("--skip-git-repo-check", "--strict-config", "--approve-for-me", "--last", "--all"),
        *("--ignore-user-config", "--ignore-rules", "--dangerously-bypass-hook-trust"),
        "--dangerously-bypass-approvals-and-sandbox",
    )
    session_options = ("--last", "--all", "-i", "--image")
    hanging_commands = ("exec", "e")
    has_unique_reply_ids = False
    call_mark = b'_call"'

    def command(self, model: str, in_repository: bool) -> list[str]:
        return super().command(model, in_repository) + (
            [] if in_repository else ["--skip-git-repo-check"]
        )

    def config(self) -> dict[str, object]:
        import tomllib

        try:
            return tomllib.loads(files.read(self.config_file()).decode("utf-8-sig"))
        except ValueError, OSError:
            return {}

    def config_file(self) -> str:
        return os.path.join(self.home(), "config.toml")

    def usual_policies(self) -> tuple[object, object]:
        """Return its sandbox and its approvals, unless a session chooses others."""
        config = self.config()
        return config.get("sandbox_mode"), config.get("approval_policy")

    def hooks_file(self, project: str = "") -> str:
        return os.path.join(
            os.path.join(project, ".codex") if project else self.home(), "hooks.json"
        )

    def is_started_by_program(self, author: AuthorTraits) -> bool:
        by_program = author.launch != "cli" and author.originator in _PROGRAM_ORIGINATORS
        return by_program or author.launch in _PROGRAM_SOURCES


AGENT = Codex()
