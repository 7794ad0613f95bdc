"""Thin click commands, each loaded when it is used, behind one error boundary."""

import io
import sys
from importlib import import_module

import click

from delegation import __version__
from delegation.errors import DelegationError
from delegation.phrases import printable

# Command and the module that defines it, in the order of the help.
COMMANDS = {
    "report": "report",
    "demo": "report",
    "top": "analysis",
    "compare": "analysis",
    "explain": "explain",
    "check": "analysis",
    "install": "install",
    "uninstall": "install",
    "gate": "gate",
    "statusline": "install",
    "run": "jobs",
    "jobs": "jobs",
    "watch": "watch",
    "doctor": "analysis",
    "export": "data",
    "sql": "data",
    "forget": "data",
    "config": "config",
    "cache": "config",
    "completion": "config",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            import_module(f"{__name__}.{COMMANDS[cmd_name]}"), cmd_name
        )
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="delegation")
def delegation() -> None:
    """Measure how much code your supervising agent hands to a cheaper one."""


def main(arguments: list[str]) -> int:
    """Run a command, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = delegation.main(
            arguments, "delegation", standalone_mode=False, obj=arguments, windows_expand_args=False
        )
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        code = 0
    except click.ClickException as error:
        code = _fail(" ".join(error.format_message().split()), error.exit_code)
    except click.Abort:
        code = _fail("stopped; nothing more was done", 130)
    except DelegationError as error:
        code = _fail(str(error), error.exit_code)
    except OSError as error:
        code = _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    return code or 0


def _fail(message: str, code: int) -> int:
    click.echo(f"delegation: {printable(message)}", err=True)
    return code
