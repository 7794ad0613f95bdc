"""List the log files, without opening any."""

from __future__ import annotations

import os
import stat
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypedDict

    class Root(TypedDict):
        """A folder of one agent's logs."""

        agent: str
        folder: str
        suffixes: list[str]
        # How many levels of subfolders can hold logs.
        depth: int

    # Size, mtime and ctime in nanoseconds, and inode.
    Signature = tuple[int, int, int, int]

DATABASE = ".db"


class Listing:
    """Every log once, however many links lead to it."""

    def __init__(self, roots: Sequence[Root]) -> None:
        self.roots = roots
        self.logs: dict[str, tuple[str, Signature]] = {}
        self.unreadable: dict[str, str] = {}
        # Where links led, since a watch on a link's own folder would not see those.
        self.linked_folders: set[str] = set()
        self._visited: set[tuple[str, str]] = set()
        for root in roots:
            self._walk(os.path.realpath(root["folder"]), root, root["depth"])

    def fingerprint(self) -> list[int]:
        # Python salts the hash of a string, but not that of numbers.
        entries = self.logs.items()
        total = sum([hash((zlib.crc32(os.fsencode(path)), log[1])) for path, log in entries])
        return [len(self.logs), len(self.unreadable), total % (1 << 53)]

    def _walk(self, folder: str, root: Root, depth: int) -> None:
        agent, suffixes = root["agent"], tuple(root["suffixes"])
        if (agent, folder) in self._visited:
            return
        self._visited.add((agent, folder))
        try:
            with os.scandir(folder) as found:
                entries = list(found)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            self.unreadable[folder] = error.strerror or "cannot be listed"
            return
        for entry in entries:
            path = entry.path
            try:
                if entry.is_symlink():
                    path = os.path.realpath(path)
                    self.linked_folders.add(path if entry.is_dir() else os.path.dirname(path))
                if entry.is_dir():
                    if depth:
                        self._walk(path, root, depth - 1)
                elif entry.name.endswith(suffixes):
                    self._add(path, agent)
            except FileNotFoundError:
                pass
            except OSError as error:
                if entry.name.endswith(suffixes):
                    self.unreadable[path] = error.strerror or "cannot be read"

    def _add(self, path: str, agent: str) -> None:
        # Not the entry's own stat, which Windows leaves stale while a file is being written.
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return
        size, modified = status.st_size, status.st_mtime_ns
        if path.endswith(DATABASE) and os.path.exists(path + "-wal"):
            # SQLite writes here first. Reading it creates an empty one, which is no change.
            journal = os.stat(path + "-wal")
            if journal.st_size:
                size, modified = size + journal.st_size, max(modified, journal.st_mtime_ns)
        self.logs.setdefault(path, (agent, (size, modified, status.st_ctime_ns, status.st_ino)))
