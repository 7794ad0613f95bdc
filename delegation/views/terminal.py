"""The terminal: plain in a pipe, and legible without colour."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult, detect_legacy_windows
from rich.measure import Measurement
from rich.segment import Segment, Segments
from rich.text import Text

from delegation.phrases import printable

DELEGATE_STYLE, SUPERVISOR_STYLE = "blue", "yellow"
_GAP = 2
_NARROWEST = 8
_UNLIMITED = 1 << 20

Cell = str | Text


class Terminal:
    """Lays text out for standard output. `text` gives all that has been added."""

    def __init__(self) -> None:
        # Markup is off, so that a name such as [red] is only a name.
        self._console = Console(
            markup=False,
            emoji=False,
            highlight=False,
            soft_wrap=True,
            color_system=None if detect_legacy_windows() else "auto",
        )
        self._console.begin_capture()
        self.width = min(self._console.width, 110)
        self._glyphs = "#." if self._console.options.ascii_only else "█░"

    def text(self) -> str:
        return self._console.end_capture()

    def line(self, *parts: Cell | tuple[str, str]) -> None:
        """Print parts, which may come with a style, and never break them: paths get copied."""
        self._console.print(_assemble(parts))

    def paragraph(self, *parts: Cell | tuple[str, str], indent: int = 0, hanging: int = 0) -> None:
        """Wrap between words. Lines after the first are indented by `hanging` more."""
        line = Text(" " * indent)
        for word in _assemble(parts).split(" ", include_separator=True):
            if line.plain.strip() and line.cell_len + cell_len(word.plain.rstrip()) > self.width:
                line.rstrip()
                self.line(line)
                line = Text(" " * (indent + hanging))
            line.append(word)
        self.line(line)

    def heading(self, title: str) -> None:
        self.line()
        self.line((title, "bold"))

    def sections(self, notes: dict[str, list[str]]) -> None:
        """Notes under their headings. A heading with none is left out."""
        for title in filter(notes.get, notes):
            self.heading(title)
            for note in notes[title]:
                self.paragraph(note, indent=2, hanging=2)

    def bar(self, share: float, width: int, style: str = DELEGATE_STYLE, rest: str = "") -> Text:
        """With a style for the `rest`, that part is drawn too."""
        filled = min(width, round(share * width))
        remainder = self._glyphs[1] if rest else " "
        return Text.assemble(
            (self._glyphs[0] * filled, style), (remainder * (width - filled), rest)
        )

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[Cell]], shrink: Sequence[int] = ()
    ) -> None:
        """A title with a leading `>` aligns right. Columns in `shrink` lose their start to fit."""
        from rich.table import Table

        titled = any(title.removeprefix(">") for title in header)
        table = Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False, show_header=False)
        titles = [(title.removeprefix(">"), "dim") for title in header]
        body: list[Sequence[Cell | tuple[str, str]]] = [titles, *rows] if titled else list(rows)
        columns = [[_assemble([cell]) for cell in cells] for cells in zip(*body, strict=True)]
        for number, title in enumerate(header):
            justify: JustifyMethod = "right" if title.startswith(">") else "left"
            table.add_column(justify=justify, no_wrap=number not in shrink)
        # One tall row, which rich lays out several times faster than many.
        table.add_row(*map(_Column, columns))
        options = self._console.options.update(width=_UNLIMITED)
        if shrink:
            # Any narrower, and rich would drop a column or cut figures.
            spare = sum(max(0, _Column(columns[n]).width - _NARROWEST) for n in shrink)
            least = self._console.measure(table, options=options).maximum - spare
            options = options.update(width=max(self.width, least))
        segments = []
        for line in self._console.render_lines(table, options, pad=False):
            length = cell_len("".join(segment.text for segment in line).rstrip())
            segments += [*Segment.adjust_line_length(line, length), Segment.line()]
        self._console.print(Segments(segments))


class _Column:
    """Cells that keep their ends when they must shrink, since a path says most there."""

    def __init__(self, cells: list[Text]) -> None:
        self._cells = cells
        self.width = max(cell.cell_len for cell in cells)

    def __rich_measure__(self, *_: object) -> Measurement:
        return Measurement(self.width, self.width)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = options.max_width
        for cell in self._cells:
            if cell.cell_len > width:
                end = cell.plain[-width:]
                while end and cell_len(end) > width - 2:
                    end = end[1:]
                cell.plain = ".." + end
            if options.justify == "right":
                yield Segment(" " * (width - cell.cell_len))
            yield from cell.render(console, end="\n")


def _assemble(parts: Iterable[Cell | tuple[str, str]]) -> Text:
    text = Text()
    for part in parts:
        if isinstance(part, Text):
            text.append(part)
        else:
            words, style = (part, "") if isinstance(part, str) else part
            text.append(printable(words), style)
    return text
