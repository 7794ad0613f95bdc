"""Views that redraw themselves on a terminal: a scan's progress, and the watcher."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.progress import Progress
from rich.text import Text

from delegation.cache import snapshot
from delegation.phrases import percent, plural, printable
from delegation.views.terminal import SUPERVISOR_STYLE, bar

_RECENT_LINES = 6
_MAX_PROJECTS = 8


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as shown:
        task = shown.add_task("Reading logs")
        yield lambda done, total: shown.update(task, completed=done, total=total)


@contextmanager
def live_view() -> Iterator[Callable[[str], None]]:
    """Yield a function that takes the watcher's latest message and draws the view again."""
    recent: deque[str] = deque(maxlen=_RECENT_LINES)

    def draw(message: str) -> None:
        recent.append(printable(message))
        lines = []
        if latest := snapshot.load():
            figures, days = latest["figures"], plural(latest["settings"]["gate"]["days"], "day")
            projects = sorted(figures["projects"].items(), key=lambda p: -p[1]["supervisor_lines"])
            lines.append(Text(f"Delegation rate over {days}. Ctrl-C stops watching.\n", "bold"))
            for name, rates in [("All projects", figures["overall"]), *projects[:_MAX_PROJECTS]]:
                rate = rates["rate"]
                drawn = bar(rate or 0, 24, rest="" if rate is None else SUPERVISOR_STYLE)
                counts = f"  {rates['delegate_lines']:,} / {rates['supervisor_lines']:,}"
                lines.append(
                    Text.assemble(
                        f"{printable(name)[-20:]:20} {percent(rate):>6}  ", *drawn, counts
                    )
                )
        live.update(Group(*lines, Text("\n" + "\n".join(recent), "dim")), refresh=True)

    with Live(auto_refresh=False) as live:
        yield draw
