"""Printing, asking and writing files, the same for every command."""

import json
import os
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import click

from delegation.durations import to_seconds
from delegation.phrases import printable
from delegation.system import screen
from delegation.system.files import open_private

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
idle_option = click.option(
    "--idle",
    type=to_seconds,
    default="10m",
    show_default=True,
    metavar="DURATION",
    help="A run with no progress for this long is stalled.",
)
allow_option = click.option(
    "--allow",
    "allowed",
    multiple=True,
    metavar="PATH",
    help="Accept a change to this protected file.",
)


def relative_to_root(root: str, path: str) -> str:
    """Return a path that the user typed, as the repository's root has it."""
    typed = os.path.realpath(path)
    # One that is not found from here is taken to be from the root already.
    if (
        os.path.isabs(path)
        or os.path.lexists(path)
        or not os.path.lexists(os.path.join(root, path))
    ):
        path = os.path.relpath(typed, root)
    return path.replace(os.sep, "/")


@contextmanager
def spinner() -> Iterator[Callable[[str], object]]:
    """Yield a function that says what is going on, which shows only on a terminal."""
    if not sys.stderr.isatty():
        yield str
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda step: status.update(Text(printable(step)))


def to_json(document: object) -> str:
    """Return indented JSON in ASCII, so that no character in a name can act on a terminal."""
    import orjson

    try:
        text = orjson.dumps(document, option=orjson.OPT_INDENT_2).decode()
    except orjson.JSONEncodeError:
        # It takes no integer over 64 bits, and no file name that is not UTF-8.
        text = json.dumps(document, indent=2)
    if not text.isascii():
        text = re.sub(r"[^\0-~]+", lambda run: json.dumps(run[0]).strip('"'), text)
    return text + "\n"


def print_json(document: object) -> None:
    sys.stdout.write(to_json(document))


def say(text: str = "", err: bool = False) -> None:
    """Print a sentence, wrapped between words on a terminal."""
    text = printable(text)
    if (sys.stderr if err else sys.stdout).isatty():
        text = textwrap.fill(text, screen.width(), break_long_words=False, break_on_hyphens=False)
    click.echo(text, err=err)


def print_verbatim(line: str) -> None:
    """Print a line of a file or of a program's output, which must keep its shape."""
    click.echo(printable(line))


def print_output(content: bytes) -> None:
    """Print a program's output as it is, but made inert on a terminal."""
    if sys.stdout.isatty():
        for line in click.unstyle(content.decode(errors="replace")).expandtabs().splitlines():
            print_verbatim(line)
    else:
        sys.stdout.buffer.write(content)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    try:
        agreed = click.confirm(printable(question), err=True)
    except click.Abort:
        click.echo(err=True)
        raise click.ClickException(
            "no answer, so nothing was changed; --yes skips the question"
        ) from None
    if not agreed:
        raise click.ClickException("nothing was changed")


def accepts_offer(question: str, yes: bool) -> bool:
    """Ask whether the user accepts an offer. With no one to ask, it is declined."""
    return yes or (sys.stdin.isatty() and click.confirm(printable(question), err=True))


@contextmanager
def output_file(path: str) -> Iterator[IO[bytes]]:
    """Open a private file for writing, or standard output for `-`."""
    if path == "-":
        yield sys.stdout.buffer
    else:
        with open(path, "wb", opener=open_private) as file:
            yield file
