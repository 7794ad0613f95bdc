"""A CSV of numbers, as a spreadsheet saves it."""

import csv
import io
import math
import re
from typing import NamedTuple

from delegation.errors import UsageError

MAX_BYTES = 16 << 20

_GROUPING = "[ \u00a0\u202f'\u2019{}]"


def _number_form(decimal: str, grouping: str) -> re.Pattern[str]:
    mark = _GROUPING.format(grouping)
    whole = rf"[1-9]\d{{0,2}}(?:{mark}\d{{2,3}})*{mark}\d{{3}}|\d*"
    return re.compile(rf"([-+]?)(?=\D?\d)({whole})(?:[{decimal}](\d*))?([eE][-+]?\d+)?")


_FORMS = {".": _number_form(".", ","), ",": _number_form(",", ".")}


def _read_as(cell: str, decimal: str) -> float | None:
    if not (match := _FORMS[decimal].fullmatch(cell.replace("\u2212", "-"))):
        return None
    sign, whole, fraction, exponent = match.groups("")
    return float(f"{sign}0{''.join(filter(str.isdigit, whole))}.{fraction}{exponent}")


class Table(NamedTuple):
    name: str
    # Each row's cells by column, under its line's number.
    rows: dict[int, dict[str, str]]
    # The decimal marks that the file may be using.
    marks: list[str]

    def texts(self, column: str) -> list[str]:
        if column.casefold() not in next(iter(self.rows.values())):
            raise UsageError(f"{self.name}: it has no column {column!r}")
        return [row[column.casefold()] for row in self.rows.values()]

    def numbers(self, column: str) -> list[float]:
        found = []
        for line, cell in zip(self.rows, self.texts(column), strict=True):
            readings = {_read_as(cell, mark) for mark in self.marks}
            where = f"{self.name}, line {line}: {column} is {cell[:40]!r}"
            if len(readings) > 1:
                fix = "write numbers with a decimal point and no thousands separator"
                raise UsageError(f"{where}, whose mark could be for decimals or thousands; {fix}")
            if (number := readings.pop()) is None or not math.isfinite(number):
                raise UsageError(f"{where}, which is no finite number")
            found.append(number)
        return found

    def by_id(self) -> dict[str, float]:
        found: dict[str, float] = {}
        for line, name, value in zip(
            self.rows, self.texts("id"), self.numbers("value"), strict=True
        ):
            if not name or name in found:
                raise UsageError(f"{self.name}, line {line}: its id is empty, or is used twice")
            found[name] = value
        return found


def parse_csv(name: str, content: bytes) -> Table:
    """Read a table whose header is the first row with a column `value`, below any title."""
    if len(content) > MAX_BYTES:
        raise UsageError(f"{name}: it is over the limit of {MAX_BYTES >> 20} MiB")
    try:
        text = content.decode("utf-8-sig")
        for separator in ",;\t|":
            if table := _with_separator(name, text, separator):
                return table
    except UnicodeDecodeError:
        raise UsageError(f"{name}: not UTF-8 text; save it again as CSV UTF-8") from None
    except csv.Error as error:
        raise UsageError(f"{name}: not CSV: {error}") from None
    raise UsageError(f"{name}: it needs a header with a column `value`, and rows below that")


def _with_separator(name: str, text: str, separator: str) -> Table | None:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    headers = ([cell.strip().casefold() for cell in row] for row in reader)
    header = next((names for names in headers if "value" in names), [])
    if twice := next((title for title in header if title and header.count(title) > 1), ""):
        raise UsageError(f"{name}: it has two columns {twice!r}")
    rows = {}
    for row in ([cell.strip() for cell in row] for row in reader):
        if any(row[len(header) :]):
            cause = "it has more cells than the header; is a decimal comma not quoted?"
            raise UsageError(f"{name}, line {reader.line_num}: {cause}")
        if any(row):
            rows[reader.line_num] = dict(zip(header, row + [""] * len(header), strict=False))
    cells = {cell for row in rows.values() for title, cell in row.items() if title != "id"}
    fitting = ([mark for mark in _FORMS if _read_as(cell, mark) is not None] for cell in cells)
    shown = sorted({marks[0] for marks in fitting if len(marks) == 1})
    # Where no cell shows the mark, a semicolon or a comma in a number leaves it open.
    is_open = separator == ";" or any(re.search(r"\d,\d", cell) for cell in cells)
    return Table(name, rows, shown or (list(_FORMS) if is_open else ["."])) if rows else None
