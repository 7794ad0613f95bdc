"""Take the brief from standard input without ever waiting on a silent pipe."""

import os
import queue
import stat
import tempfile
import threading
from typing import IO

from delegation.config import paths
from delegation.errors import UsageError
from delegation.system import files

MAX_BYTES = 64 << 20

# A heredoc is a pipe too, so only time tells a brief from a pipe that will never say anything.
_FIRST_BYTE_SECONDS = 1.0
_NEXT_BYTE_SECONDS = 5.0


def read(source: str | None, patience: float) -> tuple[IO[bytes] | None, str]:
    """Return the brief as a file that ends, and a warning if input was left unread.

    `source` is a path, `-` to wait up to `patience` for standard input, or None to take what is
    there.
    """
    try:
        descriptor = os.dup(0) if source in (None, "-") else os.open(str(source), os.O_RDONLY)
    except OSError as error:
        if source is None:
            return None, ""
        raise UsageError(f"--stdin {source}: {error.strerror}") from None
    kind = os.fstat(descriptor).st_mode
    if stat.S_ISDIR(kind):
        raise UsageError(f"--stdin {source}: is a folder")
    if source is None and stat.S_ISCHR(kind):
        return None, ""
    waits = source is not None or stat.S_ISREG(kind)
    blocks: queue.Queue[bytes] = queue.Queue(maxsize=4)
    # A thread, since Windows cannot poll a pipe.
    threading.Thread(target=_pump, args=(descriptor, blocks), daemon=True).start()
    files.make_folder(paths.data())
    brief = tempfile.TemporaryFile(dir=paths.data())  # noqa: SIM115
    warning, seconds = "", patience if waits else _FIRST_BYTE_SECONDS
    try:
        while block := blocks.get(timeout=seconds):
            seconds = patience if waits else _NEXT_BYTE_SECONDS
            brief.write(block)
            if brief.tell() > MAX_BYTES:
                raise UsageError(
                    f"the brief is over {MAX_BYTES >> 20} MiB; name a file in it instead"
                )
    except queue.Empty:
        passed = f"the {brief.tell():,} bytes so far were" if brief.tell() else "nothing was"
        warning = f"standard input stayed open and silent, so {passed} passed on"
        warning += "" if waits else "; `--stdin -` waits for its end"
    brief.seek(0)
    return brief, warning


def _pump(descriptor: int, blocks: queue.Queue[bytes]) -> None:
    try:
        while block := os.read(descriptor, 1 << 16):
            blocks.put(block)
    except OSError:
        pass
    blocks.put(b"")


def of_text(text: str) -> IO[bytes]:
    """Return a brief that was given as an argument, in the form that `read` gives."""
    files.make_folder(paths.data())
    brief = tempfile.TemporaryFile(dir=paths.data())  # noqa: SIM115
    brief.write(os.fsencode(text))
    brief.seek(0)
    return brief
