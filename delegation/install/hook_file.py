"""Our entries in a client's file of hooks. Everything else in the file is kept."""

import copy
import difflib
import json
import os
import re
from typing import Any

from delegation.config import paths
from delegation.errors import UsageError
from delegation.hook import command
from delegation.hook.dialect import EVENTS, SCORE_EVENTS, Dialect
from delegation.install import user_files
from delegation.install.commands import with_ours, without_ours
from delegation.system import files

Json = dict[str, Any]

_TIMEOUT_SECONDS = 10
_SECONDS_TO_SCORE = 1800


class HookFile:
    def __init__(self, path: str, dialect: Dialect) -> None:
        self.path, self.dialect = os.path.abspath(path), dialect
        self._original = files.read(path)
        try:
            self._text = self._original.decode("utf-8-sig")
            self._before = json.loads(self._text.strip() or "{}", object_pairs_hook=_unique_keys)
            self.settings: Json = copy.deepcopy(self._before)
            self.commands()
        except ValueError as error:
            raise UsageError(f"{path} is not valid JSON ({error}); nothing was changed") from None
        except TypeError:
            message = f"{path} is not laid out as {dialect.title} expects; nothing was changed"
            raise UsageError(message) from None

    def commands(self) -> dict[str, str]:
        """Return our command for each event that has one."""
        ours = command.installed(self.settings)
        return {event: ours[name] for event, name in EVENTS.items() if name in ours}

    def positions(self) -> list[tuple[str, int, int]]:
        """Return the event, the group and the place in it of each of our entries."""
        return [
            (event, number, place)
            for event, groups in self.settings.get("hooks", {}).items()
            for number, group in enumerate(groups)
            for place, entry in enumerate(group.get("hooks", []))
            if command.event_of(entry)
        ]

    @property
    def is_outdated(self) -> bool:
        """Say whether an earlier release wrote the hooks, so that some calls pass them by."""
        matchers = (group.get("matcher") for group in self._groups("PreToolUse") if _is_ours(group))
        is_partial = len(self.commands()) < len(EVENTS)
        return is_partial or any(matcher != self.dialect.matcher for matcher in matchers)

    def add_hooks(self, with_score: bool) -> None:
        """Add or renew our entries. Each keeps its place, since Codex trusts hooks by position."""
        has_score = with_score or "score-stop" in command.installed(self.settings)
        for event, name in (*EVENTS.items(), *(SCORE_EVENTS.items() if has_score else ())):
            ours, groups = command.for_event(name, self.dialect.option), self._groups(event, name)
            matcher = {"matcher": self.dialect.matcher} if event == "PreToolUse" else {}
            windows = {}
            if os.name == "nt" and self.dialect.option:
                windows = {"commandWindows": command.for_cmd(name, self.dialect.option)}
            for group in groups:
                for entry in (entry for entry in group["hooks"] if command.event_of(entry) == name):
                    entry.update(command=with_ours(entry["command"], ours), **windows)
                # The tools of the user's own hooks are theirs to choose.
                if _is_ours(group):
                    group.update(matcher)
            if not groups:
                seconds = _SECONDS_TO_SCORE if event == "Stop" else _TIMEOUT_SECONDS
                entry = {"type": "command", "command": ours, **windows, "timeout": seconds}
                added = {**matcher, "hooks": [entry]}
                self.settings.setdefault("hooks", {}).setdefault(event, []).append(added)

    def remove_ours(self) -> None:
        for event in {event for event, *_ in self.positions()}:
            hooks = self.settings["hooks"]
            for group in self._groups(event):
                group["hooks"] = list(filter(strip_our_command, group["hooks"]))
                if not group["hooks"]:
                    hooks[event].remove(group)
            if hooks.get(event) == []:
                del hooks[event]
            if not hooks:
                del self.settings["hooks"]

    def _groups(self, event: str, name: str = "") -> list[Json]:
        """List the groups that run this hook of ours, or any."""
        groups = self.settings.get("hooks", {}).get(event, [])
        return [
            group
            for group in groups
            if any(
                ours and name in ("", ours)
                for ours in map(command.event_of, group.get("hooks", []))
            )
        ]

    @property
    def changed(self) -> bool:
        return bool(self.settings != self._before)

    def _render(self) -> str:
        """Return the file's text, in its own indentation and line endings."""
        indent = re.search(r'^[ \t]+(?=")', self._text, re.MULTILINE)
        text = json.dumps(self.settings, indent=indent[0] if indent else 2, ensure_ascii=False)
        return (text + "\n").replace("\n", "\r\n" if "\r\n" in self._text else "\n")

    def diff(self) -> list[str]:
        before, after = self._text.splitlines(), self._render().splitlines()
        return list(difflib.unified_diff(before, after, self.path, self.path, lineterm=""))

    def save(self) -> str:
        """Write the file, and return the backup's path if there was a file before."""
        return user_files.rewrite(
            self.path, self._original, self._render().encode(errors="backslashreplace")
        )


def _is_ours(group: Json) -> bool:
    return not any(without_ours(entry.get("command", "-")) for entry in group["hooks"])


def strip_our_command(entry: Json) -> bool:
    """Take our command out of an entry, and say whether anything of the user's is left."""
    if not command.event_of(entry):
        return True
    entry["command"] = without_ours(entry["command"])
    return bool(entry["command"])


def _unique_keys(pairs: list[tuple[str, Any]]) -> Json:
    """Refuse two equal keys, one of which would be lost when the file is written back."""
    if len(keys := [key for key, _ in pairs]) != len(set(keys)):
        raise ValueError(f"the key {max(keys, key=keys.count)!r} appears twice")
    return dict(pairs)


def installed_files(dialect: Dialect) -> list[str]:
    """List this client's files that we have been installed in."""
    names = {os.path.basename(dialect.hooks_file(project)) for project in ("", ".")}
    return [path for path in _noted() if os.path.basename(path) in names]


def _noted() -> list[str]:
    return list(filter(None, map(os.fsdecode, files.read(paths.data("installed")).split(b"\0"))))


def note_installed(path: str, installed: bool) -> None:
    before = set(_noted())
    after = before | {path} if installed else before - {path}
    if after != before:
        files.replace(paths.data("installed"), b"\0".join(map(os.fsencode, sorted(after))))
