"""Reports that DuckDB computed, kept so that asking again costs only a look at the logs' sizes."""

from __future__ import annotations

import os
import zlib

from delegation.cache.fingerprint import is_current
from delegation.config import paths
from delegation.hook import quickjson
from delegation.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from delegation.cache.fingerprint import Fingerprint

_SLOTS = 16


def _key(arguments: Sequence[str]) -> tuple[str, list[str]]:
    # A project can be given as a relative path.
    relative = any(argument.startswith("--project") for argument in arguments)
    question = [os.getcwd() if relative else "", *arguments]
    slot = zlib.crc32(ascii(question).encode()) % _SLOTS
    return f"answer-{slot}", question


def recall(arguments: Sequence[str]) -> tuple[bytes, list[str]] | None:
    """The report for this command line as JSON, and its notes, if nothing has changed since."""
    name, question = _key(arguments)
    header, _, document = files.read_cache(name).partition(b"\n")
    if not header:
        return None
    stored = quickjson.loads(header)
    if stored["question"] != question or stored["history"] != paths.history_file():
        return None
    return (document, stored["notes"]) if is_current(stored["basis"]) else None


def keep(arguments: Sequence[str], basis: Fingerprint, document: bytes, notes: list[str]) -> None:
    name, question = _key(arguments)
    header = {"question": question, "history": paths.history_file(), "basis": basis, "notes": notes}
    files.write_cache(name, quickjson.dumps(header) + b"\n" + document)
