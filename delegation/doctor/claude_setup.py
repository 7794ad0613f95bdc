"""`doctor`'s checks on Claude Code's settings."""

import os
import shutil
import subprocess

from delegation.agents.claude import AGENT
from delegation.doctor.result import FAIL, PASS, WARN, Check
from delegation.errors import UsageError
from delegation.hook.claude import EVENTS
from delegation.install import claude_settings
from delegation.phrases import plural


def hooks() -> Check:
    """Find our hooks, and run what is really in the settings."""
    noted = claude_settings.installed_files()
    places = dict.fromkeys([AGENT.settings_file(), AGENT.settings_file(os.getcwd()), *noted])
    working, plugin = [], False
    for path in places:
        try:
            file = claude_settings.SettingsFile(path)
        except UsageError as error:
            return Check("hooks", FAIL, str(error), "Mend the file, then run `delegation install`.")
        commands = file.commands()
        plugin |= file.has_our_plugin
        # A project that has been deleted is no fault.
        if len(commands) < len(EVENTS) and (commands or path in noted):
            if os.path.isdir(os.path.dirname(path)):
                detail = f"they are gone from {path}; a session may have written old settings back"
                return Check("hooks", FAIL, detail, "Run `delegation install` again.")
        elif commands:
            if file.settings.get("disableAllHooks"):
                return Check(
                    "hooks", FAIL, f"disableAllHooks is set in {path}", "Remove that setting."
                )
            if not _runs(commands["PreToolUse"]):
                detail = f"the command in {path} does not run"
                return Check("hooks", FAIL, detail, "Run `delegation install` again.")
            if file.is_outdated:
                detail = f"those in {path} do not see MCP tools"
                return Check("hooks", WARN, detail, "Run `delegation install` again.")
            working.append(path)
    if working:
        return Check("hooks", PASS, f"installed and runnable in {', '.join(working)}")
    if plugin and shutil.which("delegation"):
        return Check("hooks", PASS, "installed as a plugin")
    return Check("hooks", WARN, "not installed", "Run `delegation install`.")


def _runs(command: str) -> bool:
    probe = b'{"calls": [{"tool_name": "Write", "tool_input": {"content": "a\\nb"}}]}'
    argv = [shutil.which("sh") or "bash", "-c", command.replace(" pre-tool", " measure")]
    try:
        return b"[2]" in subprocess.run(argv, input=probe, capture_output=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False


def retention(window_days: int) -> Check:
    try:
        days = claude_settings.SettingsFile(AGENT.settings_file()).retention_days
    except UsageError:
        days = claude_settings.DEFAULT_RETENTION_DAYS
    detail = f"Claude keeps logs for {plural(days, 'day')}; the history keeps what was read by then"
    if days < window_days:
        step = "Raise cleanupPeriodDays in Claude's settings, or run `delegation watch install`."
        return Check("log retention", WARN, detail, step)
    return Check("log retention", PASS, detail)
