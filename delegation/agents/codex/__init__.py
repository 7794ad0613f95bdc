"""Codex."""

from delegation.agents.adapter import Agent, Author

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
    always_prints_session = True
    hanging_commands = ("exec", "e")
    has_unique_reply_ids = False
    call_mark = b'_call"'

    def is_started_by_program(self, author: Author) -> bool:
        by_program = author.launch != "cli" and author.originator in _PROGRAM_ORIGINATORS
        return by_program or author.launch in _PROGRAM_SOURCES


AGENT = Codex()
