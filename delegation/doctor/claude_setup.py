"""`doctor`'s checks on Claude Code's settings."""

from delegation.agents.claude import AGENT
from delegation.doctor.result import PASS, WARN, Check
from delegation.errors import UsageError
from delegation.install import claude_settings
from delegation.phrases import plural


def check_log_retention(window_days: int) -> Check:
    try:
        days = claude_settings.SettingsFile(AGENT.settings_file()).retention_days
    except UsageError:
        days = claude_settings.DEFAULT_RETENTION_DAYS
    detail = f"Claude keeps logs for {plural(days, 'day')}; the history keeps what was read by then"
    if days < window_days:
        step = "Raise cleanupPeriodDays in Claude's settings, or run `delegation watch install`."
        return Check("log retention", WARN, detail, step)
    return Check("log retention", PASS, detail)
