"""The `install` command."""

import os

import click

from delegation.agents.claude.setup import Setup, project_of
from delegation.cache import snapshot
from delegation.cache.snapshot import Snapshot
from delegation.cli import gate_snapshot
from delegation.cli.output import accepts_offer, print_verbatim, say
from delegation.config import paths
from delegation.errors import DelegationError, UsageError
from delegation.hook import dialects
from delegation.hook.claude import CLAUDE
from delegation.install import claude_settings, codex_role, codex_trust, health, hook_file, survey
from delegation.install.claude_settings import SettingsFile
from delegation.install.hook_file import HookFile

project_option = click.option(
    "--project",
    is_flag=False,
    flag_value=".",
    metavar="[DIR]",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="Use this project's own settings.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")


@click.command()
@click.option(
    "--agent",
    type=click.Choice(list(dialects.every())),
    default=CLAUDE.agent,
    show_default=True,
    help="The supervisor.",
)
@project_option
@click.option(
    "--statusline",
    "with_status_line",
    is_flag=True,
    help="Also set Claude Code's status line, if there is none.",
)
@click.option(
    "--score",
    "with_score",
    is_flag=True,
    help="Also send the agent back when its turn has regressed a scorecard.",
)
@dry_run_option
@click.option("-y", "--yes", is_flag=True, help="Accept all that is offered.")
def install(
    agent: str,
    project: str | None,
    with_status_line: bool,
    with_score: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    """Add the banner and the gate to Claude Code or Codex.

    It says what it finds, and offers the settings that the gate's advice needs.
    """
    dialect = dialects.every()[agent]
    if dialect is CLAUDE and health.lacks_shell():
        raise UsageError("on Windows our hooks need Git Bash; install Git for Windows first")
    if with_status_line and dialect is not CLAUDE:
        raise UsageError(f"{dialect.title} has no status line that we can set")
    path, folder = dialect.hooks_file(project or ""), project or project_of(os.getcwd())
    before, file = health.open_file(path, dialect), health.open_file(path, dialect)
    file.add_hooks(with_score)
    found = survey.of(dialect, snapshot.load() if dry_run else _figures(), folder)
    for line in found.lines:
        say(line)
    say()
    if isinstance(file, SettingsFile):
        _set_status_line(file, project, with_status_line)
        offers = claude_settings.suggested_rules(Setup(folder), found.command)
        for offer in offers if found.is_by_command else ():
            say(f"The advice needs this in {'.'.join(offer.keys)}: {offer.entry}")
            say(f"  It lets Claude start your delegate, and no other program, {offer.allows}")
            if _accepts(dry_run, yes):
                file.accept(offer)
    elif not codex_role.is_in_force():
        _offer_role(dry_run, yes)
    if not save_or_show(file, dry_run, "Installed the hooks in"):
        say(f"Already installed in {file.path}")
    if dry_run:
        return
    hook_file.note_installed(file.path, True)
    if dialect is not CLAUDE:
        codex_trust.note_change(before, file)
    if (now := health.check_hooks(dialect, folder)).status == health.BROKEN:
        say(f"The hooks will not run yet: {now.detail}. {now.next_step}")
    if with_score:
        say("The Stop hook runs a card only after you have run `delegation score` there.")
    say("New sessions show the banner and warn. Nothing is blocked until `delegation gate arm`.")


def _figures() -> Snapshot | None:
    """Return current figures, or None: the hooks are worth having even with unreadable logs."""
    try:
        return gate_snapshot.current()
    except (DelegationError, click.ClickException) as error:
        say(f"Your logs were not read: {error}")
        return None


def _accepts(dry_run: bool, yes: bool) -> bool:
    accepted = yes if dry_run else accepts_offer("Add it?", yes)
    if not accepted:
        say("  Not added. Run this again on a terminal, or with --yes, to add it.")
    return accepted


def _offer_role(dry_run: bool, yes: bool) -> None:
    say("Codex in a terminal counts as independent, and hears nothing from the gate. This rule")
    say(f"in {paths.config_file()} makes it a supervisor, also in past days:")
    for line in codex_role.RULE.splitlines()[1:]:
        print_verbatim(f"    {line}")
    if _accepts(dry_run, yes) and not dry_run:
        codex_role.add()
        shadowed = "" if codex_role.is_in_force() else " An earlier rule there overrules it."
        say(f"Added the rule.{shadowed}")


def _set_status_line(file: SettingsFile, project: str | None, is_wanted: bool) -> None:
    # A project's status line would hide the user's own.
    shared = (
        [os.path.join(project, ".claude", "settings.json"), CLAUDE.hooks_file()] if project else []
    )
    hidden = is_wanted and any(SettingsFile(path).settings.get("statusLine") for path in shared)
    if not file.add_status_line(only_update=hidden or not is_wanted) and is_wanted:
        say("You have a status line already, so it is kept. To add ours to it, have it")
        say("call `delegation statusline`.")


def save_or_show(file: HookFile, dry_run: bool, done: str) -> bool:
    if not file.changed:
        return False
    if dry_run:
        for line in file.diff():
            print_verbatim(line.expandtabs())
    else:
        backup = file.save()
        say(f"{done} {file.path}")
        if backup:
            say(f"Backup: {backup}")
    return True
