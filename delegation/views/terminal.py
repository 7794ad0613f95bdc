"""The terminal: plain in a pipe, and legible without colour."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from delegation.phrases import printable

DELEGATE_STYLE, SUPERVISOR_STYLE = "blue", "yellow"
_GAP = "  "
_NARROWEST = 8

Cell = str | Text


class Terminal:
    def __init__(self) -> None:
        # Markup is off, so that a name such as [red] is only a name.
        self._console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
        self.width = min(self._console.width, 110)
        self._glyphs = "#." if self._console.options.ascii_only else "█░"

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
        titles = [Text(printable(title.removeprefix(">")), "dim") for title in header]
        body = [[_assemble([cell]) for cell in row] for row in rows]
        lines = [titles, *body] if any(title.plain for title in titles) else body
        widths = [max(line[i].cell_len for line in (titles, *body)) for i in range(len(header))]
        for _ in range(sum(widths) + len(_GAP) * (len(widths) - 1) - self.width if shrink else 0):
            widest = max(shrink, key=widths.__getitem__)
            widths[widest] = max(min(_NARROWEST, widths[widest]), widths[widest] - 1)
        for line in lines:
            for cell, width, title in zip(line, widths, header, strict=True):
                if cell.cell_len > width:
                    cell.plain = _end_of(cell.plain, width)
                cell.align("right" if title.startswith(">") else "left", width)
            joined = Text(_GAP).join(line)
            joined.rstrip()
            self._console.print(joined)


def _assemble(parts: Iterable[Cell | tuple[str, str]]) -> Text:
    text = Text()
    for part in parts:
        if isinstance(part, Text):
            text.append(part)
        else:
            words, style = (part, "") if isinstance(part, str) else part
            text.append(printable(words), style)
    return text


def _end_of(text: str, width: int) -> str:
    text = text[-width:]
    while cell_len(text) > width - 2:
        text = text[1:]
    return ".." + text
