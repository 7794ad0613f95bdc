"""`uninstall`."""

import os

import click

from delegation.agents.claude import AGENT as CLAUDE
from delegation.cli.install import dry_run_option, project_option, save_or_show
from delegation.cli.output import confirm, say, yes_option
from delegation.config import paths
from delegation.errors import UsageError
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

    With --project, only that project's hooks are removed. A settings file that cannot be edited
    is named, and the others are still cleaned.
    """
    if project and purge:
        raise click.UsageError("--purge removes everything, so it cannot go with --project")
    everywhere = [] if project else claude_settings.installed_files()
    places = dict.fromkeys([os.path.abspath(CLAUDE.settings_file(project or "")), *everywhere])
    if purge and not dry_run:
        confirm(f"Delete the history in {paths.data()}? Days whose logs are gone are lost.", yes)
    refusals = list(filter(None, (_remove_from(path, dry_run) for path in places)))
    if dry_run and purge:
        say(f"Would delete our files in {paths.data()} and {paths.cache()}")
    if not (project or dry_run):
        _stop_everything(purge)
    if refusals:
        raise UsageError("; ".join(refusals))


def _remove_from(path: str, dry_run: bool) -> str:
    """Returns why the file was left as it is, if it was."""
    try:
        file = claude_settings.SettingsFile(path)
        file.remove_ours()
        if not save_or_show(file, dry_run, "Removed our entries from"):
            say(f"Nothing of ours is in {path}")
    except UsageError as error:
        return str(error)
    except OSError as error:
        return f"{path}: {error.strerror}"
    if not dry_run:
        claude_settings.note_installed(path, False)
    return ""


def _stop_everything(purge: bool) -> None:
    if service.uninstall():
        say(f"Removed {service.service_file()}")
    if control.stop():
        say("Stopped the watcher.")
    if purge:
        removal.purge()
        say("Deleted the history with its backups, the gate's state and the cache.")
    else:
        state.disarm()
        say(f"The history stays in {paths.data()}; --purge deletes it.")
