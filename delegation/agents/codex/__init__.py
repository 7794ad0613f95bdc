"""Codex."""

from delegation.agents.adapter import DELEGATE, INDEPENDENT, Agent, Author

_PROGRAM_SOURCES = ("exec", "mcp", "")
_PROGRAM_ORIGINATORS = ("Claude Code", "codex_exec", "codex_sdk_ts")


class Codex(Agent):
    name = "codex"
    variable = "CODEX_HOME"
    default_folder = "~/.codex"
    folders = (("sessions", 12), ("archived_sessions", 12))
    suffixes = (".jsonl", ".jsonl.zst")
    session_prefix = rb'session id:(?:\x1b\[\d*m)? |"thread_id": ?"'
    always_prints_session = True
    hanging_commands = ("exec", "e")
    has_unique_reply_ids = False
    call_mark = b'_call"'

    def default_role(self, author: Author, parent_role: str) -> str:
        if parent_role:
            return parent_role
        by_program = author.launch != "cli" and author.originator in _PROGRAM_ORIGINATORS
        return DELEGATE if by_program or author.launch in _PROGRAM_SOURCES else INDEPENDENT


AGENT = Codex()
