"""Would a client that is started in this folder really run our hooks?"""

import os
import subprocess
import sys
from typing import NamedTuple

from delegation.agents.claude.setup import Setup, project_of
from delegation.errors import UsageError
from delegation.hook.claude import CLAUDE
from delegation.hook.command import MODULE, python_in
from delegation.hook.dialect import Dialect
from delegation.install import codex_trust, hook_file
from delegation.install.claude_settings import SettingsFile
from delegation.install.hook_file import HookFile
from delegation.system import programs

WORKING, OUTDATED, MISSING, BROKEN = "working", "outdated", "missing", "broken"


class HookHealth(NamedTuple):
    status: str
    detail: str
    next_step: str = ""


def open_file(path: str, dialect: Dialect) -> HookFile:
    return SettingsFile(path) if dialect is CLAUDE else HookFile(path, dialect)


def install_command(dialect: Dialect) -> str:
    return "delegation install" + ("" if dialect is CLAUDE else f" --agent {dialect.agent}")


def check_hooks(dialect: Dialect, cwd: str) -> HookHealth:
    project, install = project_of(cwd), f"Run `{install_command(dialect)}`"
    noted = hook_file.installed_files(dialect)
    try:
        found = [open_file(dialect.hooks_file(place), dialect) for place in ("", project)]
    except UsageError as error:
        return HookHealth(BROKEN, str(error), f"Mend the file. {install} then.")
    ours = [file for file in found if "PreToolUse" in file.commands()]
    has_plugin = any(isinstance(file, SettingsFile) and file.has_our_plugin for file in found)
    if dialect is CLAUDE and (ours or has_plugin) and (switch := Setup(project).hooks_switch()):
        return HookHealth(BROKEN, switch, "Remove that setting.")
    if ours:
        healths = [_of_file(file, f"{install} again.") for file in ours]
        return min(healths, key=lambda health: (WORKING, OUTDATED, BROKEN).index(health.status))
    if has_plugin and programs.find("delegation"):
        return HookHealth(WORKING, "installed as a plugin")
    for file in found:
        if file.path in noted:
            detail = f"they are gone from {file.path}; a session may have written old settings back"
            return HookHealth(BROKEN, detail, f"{install} again.")
    return HookHealth(MISSING, f"not installed for {dialect.title} here", f"{install}.")


def _of_file(file: HookFile, again: str) -> HookHealth:
    if not _runs(file.commands()["PreToolUse"]):
        return HookHealth(BROKEN, f"the command in {file.path} does not run", again)
    if file.dialect is not CLAUDE and not codex_trust.is_trusted(file):
        detail = f"{file.dialect.title} does not trust the hooks in {file.path}"
        return HookHealth(BROKEN, detail, codex_trust.HOW)
    if file.is_outdated:
        return HookHealth(OUTDATED, f"those in {file.path} miss prompts or some tools", again)
    return HookHealth(WORKING, f"installed and runnable in {file.path}")


def _runs(command: str) -> bool:
    """Say whether our part of a hook's command runs. What the user has added is not run."""
    probe = b'{"calls": [{"tool_name": "Write", "tool_input": {"content": "a\\nb"}}]}'
    argv = [python_in(command), *MODULE.split(), "measure"]
    try:
        return b"[2]" in subprocess.run(argv, input=probe, capture_output=True, timeout=20).stdout
    except OSError, subprocess.TimeoutExpired:
        return False


def lacks_shell() -> bool:
    """Say whether this is Windows without Git Bash, where Claude Code cannot run our hooks."""
    git = programs.find("git")
    beside_git = os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "bash.exe")
    named = os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")
    return sys.platform == "win32" and not any(map(os.path.isfile, (named, beside_git)))
