"""Claude Code."""

import os

from delegation.agents.adapter import DELEGATE, SUPERVISOR, TOP_TIER, Agent, Author, tier


class Claude(Agent):
    name = "claude"
    variable = "CLAUDE_CONFIG_DIR"
    default_folder = "~/.claude"
    folders = (("projects", 12),)
    supervises = True
    headless_launch = "sdk-cli"
    call_mark = b'"tool_use"'

    def default_role(self, author: Author, parent_role: str) -> str:
        main_tier = tier(author.main_model if author.subagent else author.model)
        headless = author.launch == self.headless_launch and main_tier < TOP_TIER
        return DELEGATE if headless or tier(author.model) < main_tier else SUPERVISOR

    def settings_file(self, project: str = "") -> str:
        """The user's, or a project's local one."""
        if project:
            return os.path.join(project, ".claude", "settings.local.json")
        return os.path.join(self.home(), "settings.json")


AGENT = Claude()
