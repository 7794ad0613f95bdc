"""`uninstall`."""

import os
import sys

import click

from delegation.agents.claude import AGENT as CLAUDE
from delegation.cli.install import dry_run_option, project_option, save_or_show
from delegation.cli.output import confirm, say, yes_option
from delegation.config import paths
from delegation.gate import state
from delegation.install import claude_settings, removal, service
from delegation.watcher import control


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
    if project and purge:
        raise click.UsageError("--purge removes everything, so it cannot go with --project")
    everywhere = [] if project else claude_settings.installed_files()
    places = dict.fromkeys([os.path.abspath(CLAUDE.settings_file(project or "")), *everywhere])
    settings_files = [claude_settings.SettingsFile(path) for path in places]
    if purge and not dry_run and sys.stdin.isatty():
        confirm(f"Delete the history in {paths.data()}? Days whose logs are gone are lost.", yes)
    for file in settings_files:
        file.remove_ours()
        if not save_or_show(file, dry_run, "Removed our entries from"):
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
        state.disarm()
        say(f"The history stays in {paths.data()}; --purge deletes it.")
