"""What Claude Code's settings hold of ours beside the hooks."""

from typing import NamedTuple

from delegation.agents.claude.setup import Setup
from delegation.hook import command
from delegation.hook.claude import CLAUDE
from delegation.hook.claude_caller import preapproved_command
from delegation.install.commands import with_ours
from delegation.install.hook_file import HookFile, strip_our_command

DEFAULT_RETENTION_DAYS = 30

_PERMISSIONS = ("permissions", "allow")
_EXCLUSIONS = ("sandbox", "excludedCommands")


class SuggestedRule(NamedTuple):
    """An entry that the gate's advice needs."""

    keys: tuple[str, str]
    entry: str
    # How it lets Claude start the delegate.
    allows: str


def suggested_rules(setup: Setup, advised: str) -> list[SuggestedRule]:
    """List the rules to offer. `advised` is the command that the gate would name without them."""
    fixed, found = preapproved_command(), []
    if not any(setup.has_rule("allow", "Bash", way) for way in (fixed, advised)):
        found.append(SuggestedRule(_PERMISSIONS, f"Bash({fixed} *)", "without asking you."))
    if setup.is_sandboxed and not setup.leaves_sandbox(f"{fixed} --stdin brief.md"):
        allows = "outside Claude Code's sandbox. The delegate keeps its own, if it has one."
        found.append(SuggestedRule(_EXCLUSIONS, f"{fixed} *", allows))
    return found


class SettingsFile(HookFile):
    def __init__(self, path: str) -> None:
        super().__init__(path, CLAUDE)

    @property
    def has_our_plugin(self) -> bool:
        plugins = self.settings.get("enabledPlugins") or {}
        return any(on and name.startswith("delegation@") for name, on in plugins.items())

    @property
    def retention_days(self) -> int:
        days = self.settings.get("cleanupPeriodDays")
        return days if isinstance(days, int) else DEFAULT_RETENTION_DAYS

    def add_status_line(self, only_update: bool = False) -> bool:
        """Set our status line, or return False if there is someone else's, which is left alone."""
        present, ours = self.settings.get("statusLine"), command.for_event("statusline")
        if present and command.event_of(present):
            present["command"] = with_ours(present["command"], ours)
        elif present or only_update:
            return False
        else:
            self.settings["statusLine"] = {"type": "command", "command": ours}
        return True

    def accept(self, offer: SuggestedRule) -> None:
        section, key = offer.keys
        self.settings.setdefault(section, {}).setdefault(key, []).append(offer.entry)

    def remove_ours(self) -> None:
        super().remove_ours()
        if not strip_our_command(self.settings.get("statusLine", {})):
            del self.settings["statusLine"]
        for section, key in (_PERMISSIONS, _EXCLUSIONS):
            table = self.settings.get(section)
            entries = table.get(key) if isinstance(table, dict) else None
            if isinstance(entries, list) and any(map(_is_offered, entries)):
                self.settings[section][key] = [entry for entry in entries if not _is_offered(entry)]
                if not self.settings[section][key]:
                    del self.settings[section][key]
                if not self.settings[section]:
                    del self.settings[section]


def _is_offered(entry: object) -> bool:
    """Say whether an entry is one that we offer, under any path to our program."""
    return str(entry).removesuffix(")").replace("'", "").endswith("delegation delegate *")
