"""The `uninstall` command."""

import os

import click

from delegation.cli.install import dry_run_option, project_option, save_or_show
from delegation.cli.output import confirm, say, yes_option
from delegation.config import paths
from delegation.errors import UsageError
from delegation.gate import state
from delegation.hook import dialects
from delegation.hook.claude import CLAUDE
from delegation.hook.codex import CODEX
from delegation.hook.dialect import Dialect
from delegation.install import codex_role, health, hook_file, removal, service
from delegation.jobs import records
from delegation.watcher import control


@click.command()
@click.option("--agent", type=click.Choice(list(dialects.every())), help="Only this one's hooks.")
@project_option
@click.option(
    "--purge", is_flag=True, help="Also delete the history, the gate's state and the cache."
)
@dry_run_option
@yes_option
def uninstall(
    agent: str | None, project: str | None, purge: bool, dry_run: bool, yes: bool
) -> None:
    """Remove the hooks, the status line and the watcher.

    With --agent or --project, only those hooks are removed. A settings file that cannot be edited
    is named, and the others are still cleaned.
    """
    if (agent or project) and purge:
        raise click.UsageError(
            "--purge removes everything, so it cannot go with --agent or --project"
        )
    clients = [dialects.every()[agent]] if agent else dialects.every().values()
    if purge and (loss := records.warning_of_loss(records.every())):
        say(loss, err=True)
    if purge and not dry_run:
        confirm(f"Delete the history in {paths.data()}? Days whose logs are gone are lost.", yes)
    places = [(path, client) for client in clients for path in _files_of(client, project)]
    refusals = list(filter(None, (_remove_from(*place, dry_run) for place in places)))
    if not (project or dry_run) and CODEX in clients and codex_role.remove():
        say(f"Removed the rule that `install` added to {paths.config_file()}")
    if dry_run and purge:
        say(f"Would delete our files in {paths.data()} and {paths.cache()}")
    if not (agent or project or dry_run):
        _stop_everything(purge)
    if refusals:
        raise UsageError("; ".join(refusals))


def _files_of(client: Dialect, project: str | None) -> list[str]:
    usual = os.path.abspath(client.hooks_file(project or ""))
    noted = [] if project else hook_file.installed_files(client)
    return list(
        dict.fromkeys([usual, *noted] if client is CLAUDE or os.path.exists(usual) else noted)
    )


def _remove_from(path: str, client: Dialect, dry_run: bool) -> str:
    """Remove our entries from a file, and return why it was left as it is, if it was."""
    try:
        file = health.open_file(path, client)
        file.remove_ours()
        if not save_or_show(file, dry_run, "Removed our entries from"):
            say(f"Nothing of ours is in {path}")
        elif client is CODEX and file.settings.get("hooks"):
            say("Codex trusts hooks by their place, so it may ask about your own again.")
    except UsageError as error:
        return str(error)
    except OSError as error:
        return f"{path}: {error.strerror}"
    if not dry_run:
        hook_file.note_installed(path, False)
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
