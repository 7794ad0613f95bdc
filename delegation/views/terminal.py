"""The terminal: plain in a pipe, and legible without colour."""

import io
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, JustifyMethod, detect_legacy_windows
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from delegation.phrases import printable
from delegation.system import screen

DELEGATE_STYLE, SUPERVISOR_STYLE = "blue", "yellow"
_GAP, _NARROWEST, _WIDEST = 2, 8, 110

# Text and its style, which is a weight, a colour or both: "bold green".
Span = tuple[str, str]
Cell = str | Span | list[Span]


class Terminal:
    """Lays text out for standard output. `text` gives all that has been added."""

    def __init__(self) -> None:
        self.width = min(screen.width(), _WIDEST)
        # The old console of Windows would print the escapes of styles.
        is_styled = screen.shows_styles() and not detect_legacy_windows()
        self._output = io.StringIO()
        self._console = Console(
            file=self._output,
            width=self.width,
            color_system="standard" if is_styled else None,
            no_color=not screen.shows_colours(),
            legacy_windows=False,
        )

    def text(self) -> str:
        return "".join(line.rstrip(" ") + "\n" for line in self._output.getvalue().splitlines())

    def line(self, *parts: Cell) -> None:
        """Add a line that is never broken, so that a path in it can be copied."""
        self._console.print(_text(*parts), soft_wrap=True)

    def paragraph(self, *parts: Cell, indent: int = 0, hanging: int = 0) -> None:
        """Add text, wrapped between words. Lines after the first are indented by `hanging` more."""
        text = _text(*parts)
        longest_word = max(map(cell_len, text.plain.split()), default=1)
        lines = text.wrap(self._console, max(self.width - indent - hanging, longest_word))
        for number, line in enumerate(lines):
            line.pad_left(indent + hanging if number else indent)
            self._console.print(line, soft_wrap=True)

    def heading(self, title: str) -> None:
        self.line()
        self.line((title, "bold"))

    def sections(self, notes: dict[str, list[str]]) -> None:
        """Add notes under their headings. A heading with none is left out."""
        for title in filter(notes.get, notes):
            self.heading(title)
            for note in notes[title]:
                self.paragraph(note, indent=2, hanging=2)

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[Cell]], shrink: Sequence[int] = ()
    ) -> None:
        """Add a table, in which a title with a leading `>` aligns its column to the right.

        The columns in `shrink` lose their start to fit. No other cell is ever cut.
        """
        titles = [(title.removeprefix(">"), "dim") for title in header]
        body = [titles, *rows] if any(title for title, _ in titles) else rows
        cells = [list(map(_text, row)) for row in body]
        table, needed = Table.grid(padding=(0, _GAP, 0, 0)), -_GAP
        for number, title in enumerate(header):
            width = max((row[number].cell_len for row in cells), default=0)
            needed += _GAP + (min(width, _NARROWEST) if number in shrink else width)
            justify: JustifyMethod = "right" if title.startswith(">") else "left"
            table.add_column(justify=justify, width=None if number in shrink else width or None)
        for row in cells:
            table.add_row(*(_PathCell(c) if n in shrink else c for n, c in enumerate(row)))
        self._console.width = max(self.width, needed)
        self._console.print(table)


class _PathCell:
    """A cell that loses its start when it must shrink, since a path says most at its end."""

    def __init__(self, text: Text) -> None:
        self._text = text

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(_NARROWEST, self._text.cell_len).normalize()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        end = self._text.plain[-options.max_width :]
        while cell_len(end) > max(0, options.max_width - 2):
            end = end[1:]
        yield self._text if self._text.cell_len <= options.max_width else Text(f"..{end}")


def bar(share: float, width: int, style: str = DELEGATE_STYLE, rest: str = "") -> list[Span]:
    """Draw a share as a bar. With a style for the `rest`, that part is drawn too."""
    full, empty = "█░" if screen.shows_blocks() else "#."
    filled = min(width, round(share * width))
    return [(full * filled, style), ((empty if rest else " ") * (width - filled), rest)]


def _text(*parts: Cell) -> Text:
    spans: list[Span] = []
    for part in parts:
        spans += part if isinstance(part, list) else [(part, "") if isinstance(part, str) else part]
    return Text.assemble(*((printable(words), style) for words, style in spans))
