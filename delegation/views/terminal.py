"""The terminal: plain in a pipe, and legible without colour.

Rich only measures here. Importing its console and tables would add a seventh to every answer.
"""

import re
import sys
from collections.abc import Iterable, Sequence

import click
from rich.cells import cell_len

from delegation.phrases import printable
from delegation.system import screen

DELEGATE_STYLE, SUPERVISOR_STYLE = "blue", "yellow"
_GAP = "  "
_NARROWEST, _WIDEST = 8, 110

# Text and its style, which is a weight, a colour or both: "bold green".
Span = tuple[str, str]
Cell = str | Span | list[Span]


class Terminal:
    """Lays text out for standard output. `text` gives all that has been added."""

    def __init__(self) -> None:
        self.width = min(screen.width(), _WIDEST)
        self._lines: list[list[Span]] = []

    def text(self) -> str:
        is_styled = screen.shows_styles() and not _prints_escapes()
        spell = _styled if is_styled else lambda words, _: words
        return "".join("".join(spell(*span) for span in line) + "\n" for line in self._lines)

    def line(self, *parts: Cell) -> None:
        """Print parts, and never break them: paths get copied."""
        self._lines.append(_spans(parts))

    def paragraph(self, *parts: Cell, indent: int = 0, hanging: int = 0) -> None:
        """Wrap between words. Lines after the first are indented by `hanging` more."""
        line = [(" " * indent, "")]
        for word in _words(_spans(parts)):
            letters = _trimmed(word)
            if letters and _trimmed(line) and _length(line + letters) > self.width:
                self._lines.append(_trimmed(line))
                line = [(" " * (indent + hanging), "")]
            line += word
        self._lines.append(line)

    def heading(self, title: str) -> None:
        self.line()
        self.line((title, "bold"))

    def sections(self, notes: dict[str, list[str]]) -> None:
        """Notes under their headings. A heading with none is left out."""
        for title in filter(notes.get, notes):
            self.heading(title)
            for note in notes[title]:
                self.paragraph(note, indent=2, hanging=2)

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[Cell]], shrink: Sequence[int] = ()
    ) -> None:
        """A title with a leading `>` aligns right. Columns in `shrink` lose their start to fit."""
        titles = [(title.removeprefix(">"), "dim") for title in header]
        body = [titles, *rows] if any(title for title, _ in titles) else rows
        cells = [[_spans([cell]) for cell in row] for row in body]
        widths = [max(map(_length, column)) for column in zip(*cells, strict=True)]
        self._narrow(widths, shrink)
        for row in cells:
            line: list[Span] = []
            for title, cell, width in zip(header, row, widths, strict=True):
                shown = _end_of(cell, width)
                padding = (" " * (width - _length(shown)), "")
                line += [padding, *shown] if title.startswith(">") else [*shown, padding]
                line.append((_GAP, ""))
            self._lines.append(_trimmed(line))

    def _narrow(self, widths: list[int], shrink: Sequence[int]) -> None:
        excess = sum(widths) + len(_GAP) * (len(widths) - 1) - self.width
        for _ in range(excess if shrink else 0):
            widest = max(shrink, key=widths.__getitem__)
            if widths[widest] > _NARROWEST:
                widths[widest] -= 1


def bar(share: float, width: int, style: str = DELEGATE_STYLE, rest: str = "") -> list[Span]:
    """With a style for the `rest`, that part is drawn too."""
    full, empty = "█░" if screen.shows_blocks() else "#."
    filled = min(width, round(share * width))
    return [(full * filled, style), ((empty if rest else " ") * (width - filled), rest)]


def _spans(parts: Iterable[Cell]) -> list[Span]:
    spans: list[Span] = []
    for part in parts:
        spans += part if isinstance(part, list) else [(part, "") if isinstance(part, str) else part]
    return [(printable(words), style) for words, style in spans]


def _words(spans: list[Span]) -> list[list[Span]]:
    """Each with the space after it. The style can change within one."""
    words: list[list[Span]] = [[]]
    for text, style in spans:
        for piece in re.split("(?<= )", text):
            words[-1].append((piece, style))
            if piece.endswith(" "):
                words.append([])
    return words


def _length(spans: list[Span]) -> int:
    return sum(cell_len(words) for words, _ in spans)


def _trimmed(spans: list[Span]) -> list[Span]:
    """Without the spaces at the end."""
    for number, (words, style) in reversed(list(enumerate(spans))):
        if words.strip():
            return [*spans[:number], (words.rstrip(), style)]
    return []


def _end_of(cell: list[Span], width: int) -> list[Span]:
    """As much as fits, from the end, since a path says most there."""
    if _length(cell) <= width:
        return cell
    end = "".join(words for words, _ in cell)[-width:]
    while cell_len(end) > width - 2:
        end = end[1:]
    return [(f"..{end}", cell[-1][1])]


def _styled(words: str, style: str) -> str:
    names = style.split()
    # To click, False turns a weight off, and None leaves it.
    bold, dim = "bold" in names or None, "dim" in names or None
    colour = next((n for n in names if n not in ("bold", "dim") and screen.shows_colours()), None)
    return click.style(words, colour, bold=bold, dim=dim) if bold or dim or colour else words


def _prints_escapes() -> bool:
    """As the old console of Windows does."""
    if sys.platform == "win32":
        from rich.console import detect_legacy_windows

        return detect_legacy_windows()
    return False
