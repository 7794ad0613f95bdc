"""One process at a time has the history open, since a DuckDB writer shuts out every other."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from delegation.config import paths
from delegation.system import files
from delegation.system.lock import Lock

_SECONDS_IN_SILENCE = 2
# Long enough to wait out another process's first scan.
_SECONDS_TO_WAIT = 900


def _note_holder(path: str, pid: str) -> None:
    with suppress(OSError), open(path, "w") as file:
        file.write(pid)


@contextmanager
def history_lock() -> Iterator[None]:
    path = paths.data("history.lock")
    lock = Lock(path, _SECONDS_IN_SILENCE)
    if not lock.acquire():
        holder = "another process"
        with suppress(OSError, ValueError):
            holder = f"process {int(files.read(path))}"
        print(f"delegation: waiting for {holder}, which has the history open", file=sys.stderr)
        lock = Lock(path, _SECONDS_TO_WAIT).__enter__()
    try:
        _note_holder(path, str(os.getpid()))
        yield
    finally:
        _note_holder(path, "")
        lock.release()
