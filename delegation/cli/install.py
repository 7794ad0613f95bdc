"""`install`."""

import os

import click

from delegation.agents.claude import AGENT as CLAUDE
from delegation.cli.output import say, show
from delegation.install import claude_settings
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
    file = claude_settings.SettingsFile(os.path.abspath(CLAUDE.settings_file(project or "")))
    file.add_hooks()
    # A project's status line would hide the user's own.
    shared = (
        [os.path.join(project, ".claude", "settings.json"), CLAUDE.settings_file()]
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
    if not save_or_show(file, dry_run, "Installed the hooks in"):
        say(f"Already installed in {file.path}")
    if not dry_run:
        claude_settings.note_installed(file.path, True)
        say(
            "New sessions show the banner and warn. Nothing is blocked until `delegation gate arm`."
        )


def save_or_show(file: SettingsFile, dry_run: bool, done: str) -> bool:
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
