"""Generate commands.md from the CLI: `make docs`."""

import inspect
from pathlib import Path

import click

from delegation.cli.group import delegation


def _sections(command, parent=None, name="delegation"):
    context = click.Context(command, parent, name, terminal_width=100)
    if parent:
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        # Versions of click differ on these brackets.
        usage = usage.replace("[COMMAND] [ARGS]", "COMMAND [ARGS]")
        yield f"## {context.command_path}\n\n    {usage}\n\n{inspect.cleandoc(command.help)}"
        records = [
            option.get_help_record(context)
            for option in command.params
            if isinstance(option, click.Option)
        ]
        if records:
            cells = ([cell.replace("|", "\\|") for cell in record] for record in records)
            rows = [f"| `{flag}` | {text} |" for flag, text in cells]
            yield "\n".join(["| Option | Meaning |", "|---|---|", *rows])
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from _sections(command.get_command(context, child), context, child)


def render():
    title = (
        "# Commands\n\nGenerated from the CLI by `make docs`. A usage or settings error exits 2."
    )
    return "\n\n".join([title, *_sections(delegation)]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("commands.md").write_text(render(), "utf-8", newline="\n")
