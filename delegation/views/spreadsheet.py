"""CSV in which no cell can be a formula."""

import csv
from collections.abc import Iterable, Sequence
from typing import IO

from delegation.phrases import printable


def write_csv(file: IO[str], rows: Iterable[Sequence[object]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
