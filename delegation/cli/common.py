"""What commands share: the window's options, asking the history, and printing."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, TYPE_CHECKING, Any, TypeVar

import click

from delegation.phrases import plural, printable

if TYPE_CHECKING:
    from datetime import datetime

    from delegation.ingest.scan import Progress
    from delegation.ingest.update import Outcome
    from delegation.queries.ledger import Ledger
    from delegation.queries.rate import Selection
    from delegation.queries.window import Window

T = TypeVar("T")
Command = Callable[..., None]

DATE = click.DateTime(["%Y-%m-%d"])
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_BYTES_WORTH_A_BAR = 50 << 20
_MAX_NOTES = 5


def seconds(text: str) -> float:
    """Read a duration such as `90s`, `20m` or `1h30m`."""
    parts = re.findall(r"(\d{1,9}(?:\.\d+)?)([smhd])", text.lower())
    total = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if not total or "".join(map("".join, parts)) != text.lower():
        raise click.BadParameter(f"{text!r} is not a duration; write it like 90s, 20m, 2h or 1d")
    return total


class Scope:
    """The window and project that a command was given."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.days: int | None = options.pop("days")
        self.since: datetime | None = options.pop("since")
        self.until: datetime | None = options.pop("until")
        self.all_time: bool = options.pop("all_time")
        self.timezone: str | None = options.pop("timezone")
        self.project: str | None = options.pop("project")

    @functools.cached_property
    def window(self) -> Window:
        from delegation.agents.registry import load_settings
        from delegation.queries.window import Window, Zone

        zone = Zone(self.timezone or load_settings()["timezone"])
        self.today = zone.span_of_today()
        since, until = (day.date() if day else None for day in (self.since, self.until))
        return Window.of(zone, self.days, since, until, self.all_time)

    def ask(
        self,
        question: Callable[[Ledger, Selection], T],
        include: Sequence[str] = (),
        **options: Any,
    ) -> Outcome[T]:
        window = self.window
        return ask(
            lambda ledger: question(ledger, ledger.select(window, self.project, include)), **options
        )


def scope_options(command: Command) -> Command:
    """Add the shared options, which reach the command as `scope`."""

    @click.option(
        "--days", type=click.IntRange(1), metavar="N", help="The last N days.  [default: 7]"
    )
    @click.option("--since", type=DATE, metavar="DATE", help="From this day, as YYYY-MM-DD.")
    @click.option("--until", type=DATE, metavar="DATE", help="Up to and including this day.")
    @click.option("--all", "all_time", is_flag=True, help="All of the history.")
    @click.option("--timezone", metavar="ZONE", help="Days in this zone, such as Asia/Tokyo.")
    @click.option("--project", metavar="NAME|PATH", help="One project only.")
    @functools.wraps(command)
    def with_scope(**options: Any) -> None:
        scope = Scope(options)
        command(scope=scope, **options)

    return with_scope


def ask(question: Callable[[Ledger], T], **options: Any) -> Outcome[T]:
    """Refresh and ask, with a progress bar on a terminal and any trouble on standard error."""
    from delegation.ingest import update as session

    with _progress_bar() as progress:
        outcome = session.ask(question, progress=progress, **options)
    scan = outcome.scan
    trouble = [f"cannot read {log['path']}: {log['reason']}" for log in scan["unreadable"]]
    trouble += [
        f"skipped {plural(log['bad_lines'], 'bad line')} in {log['path']}"
        for log in scan["bad_files"][:_MAX_NOTES]
    ]
    notes = [f"delegation: {printable(text)}" for text in (*outcome.notes, *trouble)]
    for text in notes:
        click.echo(text, err=True)
    return outcome._replace(notes=notes)


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    with ExitStack() as shown:

        @functools.cache
        def bar() -> Progress:
            from delegation.views.live import progress_bar

            return shown.enter_context(progress_bar())

        def advance(done: int, total: int) -> None:
            if total > _BYTES_WORTH_A_BAR:
                bar()(done, total)

        yield advance if sys.stderr.isatty() else None


def to_json(document: object) -> bytes:
    """Indented, and ASCII only, so that no character in a name can act on a terminal."""
    import orjson

    encoded = orjson.dumps(document, option=orjson.OPT_INDENT_2)
    if encoded.isascii():
        return encoded
    import json

    return json.dumps(document, indent=2).encode()


def print_json(document: object) -> None:
    click.echo(to_json(document))


def say(text: str = "", err: bool = False) -> None:
    """Print a sentence, wrapped between words on a terminal."""
    text = printable(text)
    if (sys.stderr if err else sys.stdout).isatty():
        import shutil
        import textwrap

        width = shutil.get_terminal_size().columns
        text = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
    click.echo(text, err=err)


def show(line: str) -> None:
    """Print a line of a file or of a program's output, which must keep its shape."""
    click.echo(printable(line))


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


@contextmanager
def output_file(path: str) -> Iterator[IO[bytes]]:
    """A private file, or standard output for `-`."""
    from delegation.system.files import open_private

    if path == "-":
        yield sys.stdout.buffer
    else:
        with open(path, "wb", opener=open_private) as file:
            yield file
