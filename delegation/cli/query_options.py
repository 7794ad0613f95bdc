"""For commands that ask the history: the window's options, and updating first."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import Any, NamedTuple

import click

from delegation.config import settings
from delegation.ingest.scan import ScanProgress
from delegation.ingest.update import Update, UpdateOptions, update
from delegation.phrases import printable
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection
from delegation.queries.window import Window, Zone

DATE = click.DateTime(["%Y-%m-%d"])
_BYTES_WORTH_A_BAR = 50 << 20

# The end of the process frees it far sooner than Python would.
_latest: list[Update] = []


class WindowOptions(NamedTuple):
    """The window and project that a command was given."""

    days: int | None
    since: datetime | None
    until: datetime | None
    all_time: bool
    timezone: str | None
    project: str | None

    def window(self) -> Window:
        zone = Zone(self.timezone or settings.load()["timezone"])
        since, until = (day.date() if day else None for day in (self.since, self.until))
        return Window.of(zone, self.days, since, until, self.all_time)

    def select(self, usage: bool = False) -> tuple[Ledger, Selection]:
        """Update, unless the window is wrong."""
        window = self.window()
        ledger = updated(usage).ledger
        return ledger, ledger.select(window, self.project)


def window_options(command: Callable[..., object]) -> Callable[..., object]:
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
    def with_scope(**options: Any) -> object:
        scope = WindowOptions(*(options.pop(name) for name in WindowOptions._fields))
        return command(scope=scope, **options)

    return with_scope


def include_option(command: Callable[..., object]) -> Callable[..., object]:
    """Add --include. The paths after it are included too, so that a shell pattern works."""
    words = "Add other machines' Parquet exports: files, or folders of them."
    option = click.option("--include", multiple=True, type=click.Path(), help=words)
    return option(click.argument("more", nargs=-1, type=click.Path(), metavar="[PATH]...")(command))


def included_exports(include: tuple[str, ...], more: tuple[str, ...]) -> tuple[str, ...]:
    if more and not include:
        raise click.UsageError(
            f"unexpected argument {more[0]!r}; did you mean --project or --include?"
        )
    return (*include, *more)


def updated(usage: bool = False, verify: bool = False) -> Update:
    """Update, with a progress bar on a terminal and any trouble on standard error."""
    _latest.clear()
    with _progress_bar() as progress:
        done = update(UpdateOptions(usage, verify, progress))
    _latest.append(done)
    for note in notes_of(done):
        click.echo(note, err=True)
    return done


def notes_of(done: Update) -> list[str]:
    return [f"delegation: {printable(note)}" for note in (*done.notes, *done.scan.notes())]


@contextmanager
def _progress_bar() -> Iterator[ScanProgress | None]:
    with ExitStack() as shown:

        @functools.cache
        def bar() -> ScanProgress:
            from delegation.views.live import progress_bar

            return shown.enter_context(progress_bar())

        def advance(done: int, total: int) -> None:
            if total > _BYTES_WORTH_A_BAR:
                bar()(done, total)

        yield advance if sys.stderr.isatty() else None
