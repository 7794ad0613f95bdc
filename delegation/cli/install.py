"""`install`, `uninstall` and `statusline`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from delegation.cli.common import confirm, say, show, yes_option
from delegation.config import paths

if TYPE_CHECKING:
    from delegation.install.claude_settings import SettingsFile

project_option = click.option(
    "--project",
    is_flag=False,
    flag_value=".",
    metavar="[DIR]",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="Use this project's .claude/settings.local.json.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")


@click.command()
@project_option
@click.option(
    "--statusline",
    "with_status_line",
    is_flag=True,
    help="Also set the status line, if there is none.",
)
@dry_run_option
def install(project: str | None, with_status_line: bool, dry_run: bool) -> None:
    """Add the banner and the pre-tool hook to Claude Code."""
    from delegation.install import claude_settings

    file = claude_settings.SettingsFile(os.path.abspath(paths.claude_settings(project or "")))
    file.add_hooks()
    # A project's status line would hide the user's own.
    shared = (
        [os.path.join(project, ".claude", "settings.json"), paths.claude_settings()]
        if project
        else []
    )
    hidden = with_status_line and any(
        claude_settings.SettingsFile(path).settings.get("statusLine") for path in shared
    )
    has_status_line = file.add_status_line(only_update=hidden or not with_status_line)
    if with_status_line and not has_status_line:
        say("You have a status line already, so it is kept. To add ours to it, have it")
        say("call `delegation statusline`.")
    if not _apply(file, dry_run, "Installed the hooks in"):
        say(f"Already installed in {file.path}")
    if not dry_run:
        claude_settings.note_installed(file.path, True)
        say(
            "New sessions show the banner and warn. Nothing is blocked until `delegation gate arm`."
        )


@click.command()
@project_option
@click.option(
    "--purge", is_flag=True, help="Also delete the history, the gate's state and the cache."
)
@dry_run_option
@yes_option
def uninstall(project: str | None, purge: bool, dry_run: bool, yes: bool) -> None:
    """Remove the hooks, the status line and the watcher.

    With --project, only that project's hooks are removed.
    """
    from delegation.install import claude_settings, removal, service
    from delegation.watcher import control

    if project and purge:
        raise click.UsageError("--purge removes everything, so it cannot go with --project")
    everywhere = [] if project else claude_settings.installed_files()
    places = dict.fromkeys([os.path.abspath(paths.claude_settings(project or "")), *everywhere])
    settings_files = [claude_settings.SettingsFile(path) for path in places]
    if purge and not dry_run and sys.stdin.isatty():
        confirm(f"Delete the history in {paths.data()}? Days whose logs are gone are lost.", yes)
    for file in settings_files:
        file.remove_ours()
        if not _apply(file, dry_run, "Removed our entries from"):
            say(f"Nothing of ours is in {file.path}")
        if not dry_run:
            claude_settings.note_installed(file.path, False)
    if project or dry_run:
        if purge:
            say(f"Would delete our files in {paths.data()} and {paths.cache()}")
        return
    if service.uninstall():
        say(f"Removed {service.service_file()}")
    if control.stop():
        say("Stopped the watcher.")
    if purge:
        removal.purge()
        say("Deleted the history, the gate's state and the cache.")
    else:
        removal.disarm()
        say(f"The history stays in {paths.data()}; --purge deletes it.")


def _apply(file: SettingsFile, dry_run: bool, done: str) -> bool:
    if not file.changed:
        return False
    if dry_run:
        for line in file.diff():
            show(line.expandtabs())
    else:
        backup = file.save()
        say(f"{done} {file.path}")
        if backup:
            say(f"Backup: {backup}")
    return True


@click.command()
def statusline() -> None:
    """Print one short segment for a status line."""
    from delegation.hook.statusline import segment

    say(segment())
