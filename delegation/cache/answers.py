"""What commands printed, kept so that asking again costs only a look at the logs' sizes."""

import os
import sys
import zlib

from delegation.cache.fingerprint import is_current
from delegation.config import paths
from delegation.system import files, screen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypedDict

    from delegation.cache.fingerprint import Fingerprint

    class StoredAnswer(TypedDict):
        """What a command would print again for as long as the fingerprint holds."""

        output: str
        notes: list[str]
        fingerprint: Fingerprint


_SLOTS = 16


def to_store(
    output: str, notes: list[str], taken: Fingerprint, day: tuple[float, float]
) -> StoredAnswer:
    """Return an answer that holds while the fingerprint does, and only within the given day."""
    starts, ends = max(taken["starts"], day[0]), min(taken["ends"], day[1])
    return {
        "output": output,
        "notes": notes,
        "fingerprint": {**taken, "starts": starts, "ends": ends},
    }


def replay_or_run(arguments: Sequence[str], run: Callable[[], StoredAnswer | None]) -> None:
    """Print the stored answer to this command line. Failing that, run it, and store its answer."""
    # A project can be given as a relative path.
    relative = any(argument.startswith("--project") for argument in arguments)
    asked = [os.getcwd() if relative else "", *arguments]
    file = paths.cache(f"answer-{zlib.crc32(ascii(asked).encode()) % _SLOTS}")
    looks = [screen.width(), screen.shows_styles(), screen.shows_colours(), screen.shows_blocks()]
    question = [*asked, paths.history_file(), *looks]
    stored = files.read_cached(file)
    if stored and stored["question"] == question and is_current(stored["fingerprint"]):
        sys.stderr.writelines(f"{note}\n" for note in stored["notes"])
        sys.stdout.write(stored["output"])
    elif answer := run():
        files.write_cached(file, {"question": question, **answer})
