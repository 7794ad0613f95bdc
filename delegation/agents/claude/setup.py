"""What Claude Code's settings say about a project, in all of their scopes."""

import os
import sys

from delegation.agents.claude import AGENT
from delegation.system import files, repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:\\Program Files\\ClaudeCode",
}


def _matches(pattern: str, command: str) -> bool:
    """Say whether a rule covers a command. `git *` and `git:*` both cover a bare `git` too."""
    stem = pattern.removesuffix(":*").removesuffix(" *")
    if not command.startswith(stem.partition("*")[0]):
        return False
    from fnmatch import fnmatchcase

    literal = stem.replace("[", "[[]").replace("?", "[?]")
    return fnmatchcase(command, literal) or (
        stem != pattern and fnmatchcase(command, literal + " *")
    )


def project_of(cwd: str) -> str:
    """Return the folder whose settings a session that works here most likely has."""
    found = repository.find(cwd)
    return found.worktree if found and not os.path.isdir(os.path.join(cwd, ".claude")) else cwd


class Setup:
    def __init__(self, project: str, parse: Callable[[bytes], object] = files.parse_json) -> None:
        """Read a project's settings with `parse`, so that the hook can bring a quicker parser."""
        managed = os.environ.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH")
        managed = managed or _MANAGED.get(sys.platform, "/etc/claude-code")
        # The strongest first.
        self._scopes: dict[str, object] = {}
        for path in (
            os.path.join(managed, "managed-settings.json"),
            AGENT.settings_file(project),
            os.path.join(project, ".claude", "settings.json"),
            AGENT.settings_file(),
        ):
            try:
                self._scopes[path] = parse(files.read(path) or b"{}")
            except ValueError, OSError:
                # Claude Code passes over such a file too.
                continue

    def _values(self, *keys: str) -> dict[str, object]:
        """Return a setting's value by file, for the files that have it."""
        found = dict(self._scopes)
        for key in keys:
            found = {p: v[key] for p, v in found.items() if isinstance(v, dict) and key in v}
        return found

    def _setting(self, *keys: str) -> object:
        return next(iter(self._values(*keys).values()), None)

    def _listed(self, *keys: str) -> list[str]:
        lists = (value for value in self._values(*keys).values() if isinstance(value, list))
        return [str(item) for items in lists for item in items]

    @property
    def model(self) -> str:
        return str(self._setting("model") or "")

    @property
    def is_sandboxed(self) -> bool:
        return self._setting("sandbox", "enabled") is True

    def hooks_switch(self) -> str:
        """Return the setting that keeps our hooks from running, and its file; or nothing."""
        for key in ("disableAllHooks", "allowManagedHooksOnly"):
            if self._setting(key) is True:
                return f"{key} is set in {next(iter(self._values(key)))}"
        return ""

    def leaves_sandbox(self, command: str) -> bool:
        return any(
            _matches(entry, command) for entry in self._listed("sandbox", "excludedCommands")
        )

    def has_rule(self, kind: str, tool: str, command: str = "") -> bool:
        """Say whether an `allow` or a `deny` rule covers the call."""
        for rule in self._listed("permissions", kind):
            name, _, pattern = rule.removesuffix(")").partition("(")
            if name == tool and _matches(pattern or "*", command):
                return True
        return False
