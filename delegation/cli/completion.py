"""The `completion` command."""

import click
from click.shell_completion import shell_complete


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for shell completion.

    For example, put `eval "$(delegation completion bash)"` in ~/.bashrc.
    """
    root = context.find_root().command
    shell_complete(root, {}, "delegation", "_DELEGATION_COMPLETE", f"{shell}_source")
