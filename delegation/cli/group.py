"""The table of commands. Help and completion use it alone; a command is imported when it runs."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click
from click.shell_completion import CompletionItem

from delegation import __version__
from delegation.cache import answers
from delegation.errors import DelegationError, UsageError

# By heading, each command with its summary.
COMMANDS = {
    "Measuring": {
        "report": "Show the delegation rate, and what lies behind it.",
        "demo": "Report on a sample week of logs, in a home of its own.",
        "savings": "Estimate what delegating saved, at API prices.",
        "top": "List the supervisor's largest hand-typed writes.",
        "handoffs": "List what supervisors handed over, to whom, and what came of it.",
        "compare": "Set the real rate beside the measures that mislead.",
        "explain": "Show what counts in a command or a call, or why a session has its role.",
        "check": "Hold the rate to a minimum, for pre-push hooks and scripts.",
        "export": "Write the counted lines to a file, a row per call and file.",
        "sql": "Run a read-only SQL query.",
    },
    "The gate": {
        "install": "Add the banner and the gate to Claude Code or Codex.",
        "uninstall": "Remove the hooks, the status line and the watcher.",
        "gate": "See and control warning and blocking.",
        "statusline": "Print one short segment for a status line.",
    },
    "Delegating": {
        "run": "Run a delegate so that it cannot hang unseen, and verify its work.",
        "delegate": "Give a brief to your usual delegate, as `run` would.",
        "score": "Measure the working tree by its scorecard.",
        "jobs": "List runs, and stuck delegates that were started elsewhere.",
    },
    "Upkeep": {
        "doctor": "Check the number and the setup on your own logs.",
        "watch": "Keep the figures current as the logs grow.",
        "history": "Show the history and its backups, or move it to another machine.",
        "forget": "Remove history by date or project, for good.",
        "config": "Show the settings in force, and every path that we use.",
        "cache": "Show the cache, which only saves time.",
        "completion": "Print the script for shell completion.",
    },
}


class LazyGroup(click.Group):
    """A group whose commands are each the function of that name in the module of that name."""

    def __init__(
        self, sections: Mapping[str, Mapping[str, str]], package: str, **options: Any
    ) -> None:
        super().__init__(**options)
        self._sections, self._package = sections, package
        self.summaries = {name: text for part in sections.values() for name, text in part.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands or cmd_name not in self.summaries:
            return self.commands.get(cmd_name)
        command: click.Command = getattr(import_module(f"{self._package}.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.summaries))
        for heading, summaries in self._sections.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), text) for name, text in summaries.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        stand_ins = [click.Command(name, help=text) for name, text in self.summaries.items()]
        with click.Context(click.Group(commands=stand_ins, params=self.params)) as listing:
            return listing.command.shell_complete(listing, incomplete)


@click.group(
    cls=LazyGroup,
    sections=COMMANDS,
    package=__package__,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="delegation")
def delegation() -> None:
    """Measure how much code your supervising agent hands to a cheaper one."""


def run(arguments: list[str]) -> answers.StoredAnswer | None:
    """Run a command line, and return its answer if that may be stored."""
    try:
        returned: answers.StoredAnswer | int | None = delegation.main(
            arguments, "delegation", standalone_mode=False, windows_expand_args=False
        )
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return None
    except click.ClickException as error:
        kind = UsageError if isinstance(error, click.UsageError) else DelegationError
        raise kind(" ".join(error.format_message().split())) from None
    return returned if isinstance(returned, dict) else None
