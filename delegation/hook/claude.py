"""Claude Code's dialect."""

import os

from delegation.hook.dialect import Dialect, folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.cache.snapshot import Supervisor
    from delegation.gate.caller import Caller
    from delegation.hook.dialect import Payload


class _Claude(Dialect):
    agent = "claude"
    title = "Claude Code"
    # Monitor reaches hooks as Bash. The last two start subagents.
    matcher = "^(Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|mcp__.*|Agent|Task)$"

    def hooks_file(self, project: str = "") -> str:
        from delegation.agents.claude import AGENT

        return AGENT.settings_file(project)

    def is_for_us(self, event: str, payload: Payload, from_plugin: bool) -> bool:
        # Cursor and Copilot CLI run the hooks in Claude's settings too.
        is_cursor = "cursor_version" in payload or "workspace_roots" in payload
        is_copilot = "transcript_path" not in payload and (
            "timestamp" in payload or "COPILOT_CLI" in os.environ
        )
        if is_cursor or is_copilot:
            return False
        return not (from_plugin and self._is_also_in_settings(event, payload))

    def caller(self, payload: Payload) -> Caller:
        from delegation.hook import claude_caller

        return claude_caller.from_payload(payload)

    def caller_like(self, session: Supervisor | None, cwd: str) -> Caller:
        from delegation.hook import claude_caller

        return claude_caller.from_past_session(session, cwd)

    def _is_also_in_settings(self, event: str, payload: Payload) -> bool:
        """Say whether the plugin's hook must give way to one that `install` wrote."""
        from delegation.hook import command, quickjson
        from delegation.system import files

        project = os.environ.get("CLAUDE_PROJECT_DIR") or folder(payload)
        for path in (self.hooks_file(), self.hooks_file(project)):
            try:
                installed = command.installed(quickjson.loads(files.read(path) or b"{}"))
            except ValueError, TypeError:
                continue
            # An entry whose Python is gone does nothing.
            if event in installed and os.path.exists(command.python_in(installed[event])):
                return True
        return False


CLAUDE = _Claude()
