"""Claude Code."""

import os

from delegation.agents.adapter import (
    DELEGATE,
    INHERITED,
    SUPERVISOR,
    TOP_TIER,
    Agent,
    AuthorTraits,
    cost_tier,
)


class Claude(Agent):
    name = "claude"
    aliases = ("claude-code",)
    session_variable = "CLAUDE_CODE_SESSION_ID"
    variable = "CLAUDE_CONFIG_DIR"
    default_folder = "~/.claude"
    folders = (("projects", 12),)
    supervises = True
    resume = "claude -p --resume {}"
    resume_options = ("--resume", "{}")
    flags = (
        *("-p", "--print", "-c", "--continue", "--verbose", "--bare", "--strict-mcp-config"),
        *("--dangerously-skip-permissions", "--allow-dangerously-skip-permissions"),
        *("--include-partial-messages", "--disable-slash-commands", "--fork-session"),
    )
    list_options = (
        *("--allowedTools", "--allowed-tools", "--disallowedTools", "--disallowed-tools"),
        *("--tools", "--add-dir", "--mcp-config", "--betas"),
    )
    session_options = ("-c", "--continue", "-r", "--resume", "--session-id", "--fork-session")
    cheap_model = "haiku"
    writing_options = ("-p", "--permission-mode", "acceptEdits")
    subagents_share_session = True
    headless_launch = "sdk-cli"
    call_mark = b'"tool_use"'

    def is_started_by_program(self, author: AuthorTraits) -> bool:
        return author.launch.startswith("sdk")

    def default_role(self, author: AuthorTraits, inherited: str) -> tuple[str, str]:
        main_tier = cost_tier(author.main_model if author.subagent else author.model)
        if cost_tier(author.model) < main_tier:
            return DELEGATE, "it is a subagent on a cheaper model than its main thread"
        if inherited:
            return inherited, INHERITED
        if author.launch == self.headless_launch and main_tier < TOP_TIER:
            return DELEGATE, "it runs headless on a model below the top tier"
        if author.subagent:
            return SUPERVISOR, "it is a subagent on no cheaper a model than its main thread"
        return SUPERVISOR, "it is Claude Code's main thread"

    def settings_file(self, project: str = "") -> str:
        """Return the user's, or a project's local one."""
        if project:
            return os.path.join(project, ".claude", "settings.local.json")
        return os.path.join(self.home(), "settings.json")


AGENT = Claude()
