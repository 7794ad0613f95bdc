"""The sets of trees that no command is using. They only save time, so they are bounded."""

import os
import time

from delegation.config import paths, settings
from delegation.errors import DelegationError
from delegation.system import files

_SECONDS_BETWEEN_SIZINGS = 600


def every() -> list[str]:
    """List the idle sets, the most recently used first."""
    found = (path for at in paths.idle_trees() for path in files.matching(at, [paths.TREE_SET]))
    return sorted(found, key=files.modified, reverse=True)


def remove(folder: str) -> None:
    """Remove a set. It is moved aside first, so that no command takes what is left of it."""
    cache, beside = paths.idle_trees()
    name = f"{os.path.basename(folder)[:12]}-0.{os.urandom(4).hex()}.deleted"
    aside = os.path.join(cache if folder.startswith(cache) else beside, name)
    try:
        files.make_folder(os.path.dirname(aside))
        files.rename(folder, aside)
        files.remove_paths([aside])
    except FileNotFoundError:
        # Another command has just taken it, or removed it.
        pass


def remove_old(folders: list[str]) -> None:
    """Remove those of the idle sets that have not been used for too long."""
    try:
        oldest = time.time() - settings.load()["trees"]["days"] * 86400
        if any(files.modified(folder) < oldest for folder in folders):
            for folder in every():
                if files.modified(folder) < oldest:
                    remove(folder)
    except OSError, DelegationError:
        pass


def trim() -> None:
    """Remove idle sets, the least recently used first, until the rest fit the limit on size."""
    try:
        room = settings.load()["trees"]["max_gb"] * 1e9
        for folder in every():
            if (size := _size(folder)) <= room:
                room -= size
            else:
                remove(folder)
    except OSError, DelegationError:
        pass


def _size(folder: str) -> int:
    """Return the bytes that a set takes. Counting is slow, so a recent count is used again."""
    # It lies in a subfolder, since the set's own time says when the set was last used.
    noted = os.path.join(folder, "objects", "size")
    if files.modified(folder) - files.modified(noted) <= _SECONDS_BETWEEN_SIZINGS:
        return int(files.read(noted) or 0)
    size = files.disk_usage(folder)
    if os.path.isdir(os.path.dirname(noted)):
        with open(noted, "w", encoding="ascii") as file:
            file.write(str(size))
    return size
