"""Our entries in Claude Code's settings. Everything else in the file is kept."""

import copy
import difflib
import json
import os
import re
from typing import Any

from delegation.config import paths
from delegation.counting.calls import EDIT_TOOLS, SHELL_TOOLS
from delegation.errors import UsageError
from delegation.hook import command
from delegation.hook.claude import EVENTS
from delegation.install import user_files
from delegation.install.commands import with_ours, without_ours
from delegation.system import files

Json = dict[str, Any]

# Monitor reaches hooks as Bash.
_OWN_TOOLS = "|".join(tool for tool in (*EDIT_TOOLS, *SHELL_TOOLS) if tool != "Monitor")
TOOLS = f"^({_OWN_TOOLS}|mcp__.*)$"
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
    def is_outdated(self) -> bool:
        """Whether an earlier release's matcher keeps MCP tools from our hook."""
        return any(group.get("matcher") == _OWN_TOOLS for group in self._groups("PreToolUse"))

    @property
    def has_our_plugin(self) -> bool:
        plugins = self.settings.get("enabledPlugins") or {}
        return any(on and name.startswith("delegation@") for name, on in plugins.items())

    @property
    def retention_days(self) -> int:
        days = self.settings.get("cleanupPeriodDays")
        return days if isinstance(days, int) else DEFAULT_RETENTION_DAYS

    def add_hooks(self) -> None:
        for event, name in EVENTS.items():
            ours, groups = command.for_event(name), self._groups(event)
            matcher = {"matcher": TOOLS} if event == "PreToolUse" else {}
            for group in groups:
                for entry in filter(command.event_of, group["hooks"]):
                    entry["command"] = with_ours(entry["command"], ours)
                # The tools of the user's own hooks are theirs to choose.
                if not any(without_ours(entry.get("command", "-")) for entry in group["hooks"]):
                    group.update(matcher)
            if not groups:
                entry = {"type": "command", "command": ours, "timeout": _TIMEOUT_SECONDS}
                added = {**matcher, "hooks": [entry]}
                self.settings.setdefault("hooks", {}).setdefault(event, []).append(added)

    def add_status_line(self, only_update: bool = False) -> bool:
        """False if the status line is someone else's, which is then left alone."""
        present, ours = self.settings.get("statusLine"), command.for_event("statusline")
        if present and command.event_of(present):
            present["command"] = with_ours(present["command"], ours)
        elif present or only_update:
            return False
        else:
            self.settings["statusLine"] = {"type": "command", "command": ours}
        return True

    def remove_ours(self) -> None:
        for event in self.commands():
            hooks = self.settings["hooks"]
            for group in self._groups(event):
                group["hooks"] = list(filter(_keeps_a_part, group["hooks"]))
                if not group["hooks"]:
                    hooks[event].remove(group)
            if hooks.get(event) == []:
                del hooks[event]
            if not hooks:
                del self.settings["hooks"]
        if not _keeps_a_part(self.settings.get("statusLine", {})):
            del self.settings["statusLine"]

    def _groups(self, event: str) -> list[Json]:
        """Those that run our hook."""
        groups = self.settings.get("hooks", {}).get(event, [])
        return [group for group in groups if any(map(command.event_of, group.get("hooks", [])))]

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
        """Returns the backup's path if there was a file before."""
        return user_files.rewrite(
            self.path, self._original, self._render().encode(errors="backslashreplace")
        )


def _keeps_a_part(entry: Json) -> bool:
    """Take our command out of an entry, and say whether anything of the user's is left."""
    if not command.event_of(entry):
        return True
    entry["command"] = without_ours(entry["command"])
    return bool(entry["command"])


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
