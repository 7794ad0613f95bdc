"""Our entries in Claude Code's settings. Everything else in the file is kept."""

import copy
import difflib
import json
import os
import re
import time
from typing import Any

from delegation.config import paths
from delegation.counting.calls import EDIT_TOOLS, SHELL_TOOLS
from delegation.errors import UsageError
from delegation.hook import command
from delegation.hook.claude import EVENTS
from delegation.system import files

Json = dict[str, Any]

# Monitor reaches hooks as Bash.
TOOLS = "|".join(tool for tool in (*EDIT_TOOLS, *SHELL_TOOLS) if tool != "Monitor")
_TIMEOUT_SECONDS = 10
DEFAULT_RETENTION_DAYS = 30


class SettingsFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self._original = files.read(path)
        try:
            self._text = self._original.decode("utf-8-sig")
            self._before = json.loads(self._text.strip() or "{}", object_pairs_hook=_unique_keys)
            self.settings: Json = copy.deepcopy(self._before)
            self.commands()
        except ValueError as error:
            raise UsageError(f"{path} is not valid JSON ({error}); nothing was changed") from None
        except TypeError:
            message = f"{path} is not laid out as Claude Code settings are; nothing was changed"
            raise UsageError(message) from None

    def commands(self) -> dict[str, str]:
        """Our command for each event that has one."""
        ours = command.installed(self.settings)
        return {event: ours[name] for event, name in EVENTS.items() if name in ours}

    @property
    def has_our_plugin(self) -> bool:
        plugins = self.settings.get("enabledPlugins") or {}
        return any(on and name.startswith("delegation@") for name, on in plugins.items())

    @property
    def retention_days(self) -> int:
        days = self.settings.get("cleanupPeriodDays")
        return days if isinstance(days, int) else DEFAULT_RETENTION_DAYS

    def add_hooks(self) -> None:
        wanted = {event: command.for_event(name) for event, name in EVENTS.items()}
        if self.commands() == wanted:
            return
        self._remove_hooks()
        for event, text in wanted.items():
            matcher = {"matcher": TOOLS} if event == "PreToolUse" else {}
            entry = {"type": "command", "command": text, "timeout": _TIMEOUT_SECONDS}
            groups = self.settings.setdefault("hooks", {}).setdefault(event, [])
            groups.append({**matcher, "hooks": [entry]})

    def add_status_line(self, only_update: bool = False) -> bool:
        """False if the status line is someone else's, which is then left alone."""
        present = self.settings.get("statusLine")
        if not (command.event_of(present) or (not present and not only_update)):
            return False
        ours = {"type": "command", "command": command.for_event("statusline")}
        self.settings["statusLine"] = {**(present or {}), **ours}
        return True

    def remove_ours(self) -> None:
        self._remove_hooks()
        if command.event_of(self.settings.get("statusLine")):
            del self.settings["statusLine"]

    def _remove_hooks(self) -> None:
        for event in self.commands():
            hooks = self.settings["hooks"]
            for group in list(hooks.get(event, [])):
                if any(map(command.event_of, group.get("hooks", []))):
                    group["hooks"] = [
                        entry for entry in group["hooks"] if not command.event_of(entry)
                    ]
                    if not group["hooks"]:
                        hooks[event].remove(group)
            if hooks.get(event) == []:
                del hooks[event]
            if not hooks:
                del self.settings["hooks"]

    @property
    def changed(self) -> bool:
        return bool(self.settings != self._before)

    def _render(self) -> str:
        """In the file's own indentation and line endings."""
        indent = re.search(r'^[ \t]+(?=")', self._text, re.MULTILINE)
        text = json.dumps(self.settings, indent=indent[0] if indent else 2, ensure_ascii=False)
        return (text + "\n").replace("\n", "\r\n" if "\r\n" in self._text else "\n")

    def diff(self) -> list[str]:
        before, after = self._text.splitlines(), self._render().splitlines()
        return list(difflib.unified_diff(before, after, self.path, self.path, lineterm=""))

    def save(self) -> str:
        """Write through any link, and return the backup's path if there was a file before."""
        target = os.path.realpath(self.path)
        if files.read(target) != self._original:
            raise UsageError(f"{self.path} changed while we were editing it; try again")
        backup = ""
        if self._original:
            stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
            backup = f"{self.path}.{stamp}.bak"
            files.replace(backup, self._original)
        mode = os.stat(target).st_mode if os.path.exists(target) else 0o600
        files.replace(target, self._render().encode(errors="backslashreplace"))
        os.chmod(target, mode & 0o777)
        return backup


def _unique_keys(pairs: list[tuple[str, Any]]) -> Json:
    """Writing the file back would silently drop one of two equal keys."""
    if len(keys := [key for key, _ in pairs]) != len(set(keys)):
        raise ValueError(f"the key {max(keys, key=keys.count)!r} appears twice")
    return dict(pairs)


def installed_files() -> list[str]:
    """The settings files that we have been installed in."""
    return list(filter(None, map(os.fsdecode, files.read(paths.data("installed")).split(b"\0"))))


def note_installed(path: str, installed: bool) -> None:
    before = set(installed_files())
    after = before | {path} if installed else before - {path}
    if after != before:
        files.replace(paths.data("installed"), b"\0".join(map(os.fsencode, sorted(after))))
