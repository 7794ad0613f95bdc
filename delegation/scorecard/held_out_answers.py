"""Held-out answers lie in the data folder, with a record of each attempt at them."""

import hashlib
import os
import time

from delegation.config import paths
from delegation.errors import UsageError
from delegation.scorecard import tables
from delegation.scorecard.tables import Table
from delegation.system import files
from delegation.system.lock import Lock
from delegation.system.processes import MARKER_VARIABLE

_FEWEST = 2


def _file(name: str, suffix: str = "csv") -> str:
    return os.path.join(paths.held_out(), f"{name}.{suffix}")


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def store(name: str, path: str) -> tuple[int, str]:
    """Store held-out points. Returns their number, and where any of that name were moved."""
    with open(path, "rb") as file:
        table = tables.parse_csv(path, content := file.read(tables.MAX_BYTES + 1))
    values = table.numbers("value")
    for line, value in zip(table.rows, values, strict=True):
        if not value:
            raise UsageError(f"{path}, line {line}: against a value of 0, no error can be measured")
    if len(table.rows) < _FEWEST:
        raise UsageError(f"{path}: it needs at least {_FEWEST} points, to rank them")
    moved = ""
    if digest(name) not in ("", _digest(values)):
        moved = _file(name, f"before-{time.strftime('%Y%m%d-%H%M%S')}.old")
        files.replace(moved, files.read(_file(name)))
    files.replace(_file(name), content)
    return len(table.rows), moved


def table(name: str) -> Table:
    if not (content := files.read(_file(name))):
        raise UsageError(
            f"no answers are held as {name!r}; run `delegation score hold {name} FILE`"
        )
    return tables.parse_csv(f"held-out {name!r}", content)


def digest(name: str) -> str:
    """Hash the held-out values, however they are written. Returns nothing if none are held."""
    return _digest(table(name).numbers("value")) if os.path.exists(_file(name)) else ""


def contents() -> list[bytes]:
    """Return the content of every file that is or was held out."""
    return list(map(files.read, files.matching(paths.held_out(), ["*.csv", "*.old"])))


def record_attempt(name: str, answer: object) -> int:
    """Return which distinct answer this is, from 1."""
    with Lock(_file(name, "lock"), timeout=30):
        tried = files.read(_file(name, "attempts")).decode().split()
        if (this := _digest(answer)) not in tried:
            tried.append(this)
            files.replace(_file(name, "attempts"), "\n".join(tried).encode())
    return tried.index(this) + 1


def is_asked_by_a_delegate() -> bool:
    in_tree = os.getcwd().startswith(os.path.join(os.path.realpath(paths.trees()), ""))
    return in_tree or MARKER_VARIABLE in os.environ
