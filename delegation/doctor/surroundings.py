"""`doctor`'s checks on the logs, the hooks and the processes around the number."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from delegation import faults
from delegation.agents import registry as agents
from delegation.agents.listing import Listing
from delegation.config import paths
from delegation.doctor.result import FAIL, PASS, WARN, Check
from delegation.errors import UsageError
from delegation.install import claude_settings, service
from delegation.jobs import records, strays
from delegation.phrases import duration, plural
from delegation.system import files
from delegation.watcher import control

if TYPE_CHECKING:
    from delegation.config.schema import Settings

_DEFAULT_RETENTION_DAYS = 30
_STALLED_SECONDS = 600


def log_folders(settings: Settings) -> Check:
    found = Counter(agent for agent, _ in Listing(agents.roots(settings)).logs.values())
    expected = [name for name in agents.AGENTS if found[name] or name in ("claude", "codex")]
    detail = "; ".join(
        f"{name}: {plural(found[name], 'log')} in {', '.join(agents.homes(name, settings))}"
        for name in expected
    )
    if found["claude"] and len(found) > 1:
        return Check("log folders", PASS, detail)
    step = "Set CLAUDE_CONFIG_DIR and CODEX_HOME, or list the folders under [logs] in the settings."
    return Check("log folders", WARN if found["claude"] else FAIL, detail, step)


def unreadable(scan: dict[str, Any]) -> Iterator[Check]:
    if scan["bad_lines"]:
        detail = f"{scan['bad_lines']:,} skipped, as in {scan['bad_files'][0]['path']}"
        yield Check("bad lines", WARN, detail, "A few come from crashes. Please report many.")
    else:
        yield Check("bad lines", PASS, "none")
    if scan["unreadable"]:
        detail = "; ".join(f"{log['path']}: {log['reason']}" for log in scan["unreadable"][:3])
        yield Check("unreadable logs", FAIL, detail, "Make them readable, or move them away.")


def hooks() -> Check:
    """Find our hooks, and run what is really in the settings."""
    noted = claude_settings.installed_files()
    places = dict.fromkeys([paths.claude_settings(), paths.claude_settings(os.getcwd()), *noted])
    working, plugin = [], False
    for path in places:
        try:
            file = claude_settings.SettingsFile(path)
        except UsageError as error:
            return Check("hooks", FAIL, str(error), "Mend the file, then run `delegation install`.")
        commands = file.commands()
        plugins = file.settings.get("enabledPlugins") or {}
        plugin |= any(on and name.startswith("delegation@") for name, on in plugins.items())
        # A project that has been deleted is no fault.
        if len(commands) < len(claude_settings.EVENTS) and (commands or path in noted):
            if os.path.isdir(os.path.dirname(path)):
                detail = f"they are gone from {path}; a session may have written old settings back"
                return Check("hooks", FAIL, detail, "Run `delegation install` again.")
        elif commands:
            if file.settings.get("disableAllHooks"):
                return Check(
                    "hooks", FAIL, f"disableAllHooks is set in {path}", "Remove that setting."
                )
            if not _runs(commands["PreToolUse"]):
                return Check(
                    "hooks",
                    FAIL,
                    f"the command in {path} does not run",
                    "Run `delegation install` again.",
                )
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


def watcher() -> Check:
    now = control.status()
    if now["running"]:
        return Check("watcher", PASS, f"running (pid {now.get('pid')}, by {now.get('mode')})")
    if os.path.exists(service.service_file()) or os.path.exists(control.status_file()):
        return Check(
            "watcher", WARN, "it should be running, and is not", "Run `delegation watch start`."
        )
    return Check("watcher", PASS, "not running; the hooks refresh on demand")


def retention(settings: Settings) -> Check:
    try:
        days = claude_settings.SettingsFile(paths.claude_settings()).settings.get(
            "cleanupPeriodDays"
        )
    except UsageError:
        days = None
    days = days if isinstance(days, int) else _DEFAULT_RETENTION_DAYS
    detail = f"Claude keeps logs for {plural(days, 'day')}; the history keeps what was read by then"
    if days < settings["gate"]["days"]:
        step = "Raise cleanupPeriodDays in Claude's settings, or run `delegation watch install`."
        return Check("log retention", WARN, detail, step)
    return Check("log retention", PASS, detail)


def stalled_runs() -> Check:
    stuck = [
        f"run {job.id} is {job.status}" for job in records.every() if records.needs_attention(job)
    ]
    stuck += [
        f"`codex exec` pid {stray.pid} shows no progress" for stray in strays.find(_STALLED_SECONDS)
    ]
    if stuck:
        return Check("stalled runs", WARN, "; ".join(stuck), "See `delegation jobs`.")
    return Check("stalled runs", PASS, "none")


def recent_faults() -> Check:
    signature = files.signature(faults.log_file())
    if signature and (age := time.time() - signature[1] / 1e9) < 86400:
        return Check(
            "faults", WARN, f"one was logged {duration(age)} ago", f"See {faults.log_file()}"
        )
    return Check("faults", PASS, "none in the last day")
