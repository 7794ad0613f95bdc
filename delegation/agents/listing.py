"""List the log files, without opening any."""

import os
import stat
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import TypedDict

    class Root(TypedDict):
        """A folder of one agent's logs."""

        agent: str
        folder: str
        # Whether `folder` has wildcards.
        is_pattern: bool
        suffixes: tuple[str, ...]
        # How many levels of subfolders can hold logs.
        depth: int


DATABASE = (".db", ".sqlite", ".sqlite3")


class LogFile:
    """A log as it stood at one moment."""

    __slots__ = ("agent", "modified_ns", "path", "root", "signature", "size")

    def __init__(self, agent: str, path: str, status: os.stat_result, root: str = "") -> None:
        self.agent = agent
        # The folder of logs in which it was found.
        self.root = root
        self.path = path
        self.size = status.st_size
        self.modified_ns = status.st_mtime_ns
        if path.endswith(DATABASE) and os.path.exists(path + "-wal"):
            # SQLite writes here first. Reading it creates an empty one, which is no change.
            journal = os.stat(path + "-wal")
            if journal.st_size:
                self.size += journal.st_size
                self.modified_ns = max(self.modified_ns, journal.st_mtime_ns)
        self.signature = (self.size, self.modified_ns, status.st_ctime_ns, status.st_ino)


def newest(logs: Iterable[LogFile], count: int) -> list[LogFile]:
    return sorted(logs, key=lambda log: -log.modified_ns)[:count]


def _expand(root: Root) -> list[str]:
    if not root["is_pattern"]:
        return [root["folder"]]
    import glob

    return sorted(glob.glob(root["folder"], recursive=True, include_hidden=True))


class Listing:
    """Every log once, however many links lead to it."""

    def __init__(self, roots: Sequence[Root]) -> None:
        self.roots = roots
        self.logs: dict[str, LogFile] = {}
        self.unreadable: dict[str, str] = {}
        # Where links led, since a watch on a link's own folder would not see those.
        self.linked_folders: set[str] = set()
        self._visited: set[tuple[str, str]] = set()
        # Each folder of logs, with links resolved, and whether its subfolders can hold any.
        self.folders: set[tuple[str, bool]] = set()
        for root in roots:
            for folder in _expand(root):
                self.folders.add((os.path.realpath(folder), root["depth"] > 0))
                self._walk(os.path.realpath(folder), root, root["depth"])
                self._check_links(folder)

    def digest(self) -> tuple[int, ...]:
        """Return a value that changes when any log does."""
        # Python salts the hash of a string, but not that of numbers.
        names = zlib.crc32(os.fsencode("\0".join(self.logs)))
        states = [log.signature for log in self.logs.values()]
        return len(self.logs), len(self.unreadable), names, hash(tuple(states))

    def _check_links(self, folder: str) -> None:
        """Note broken links, so that an absent disk does not pass for a side that wrote nothing."""
        for path in (folder, os.path.dirname(folder)):
            if os.path.islink(path) and not os.path.exists(path):
                self.unreadable[path] = f"is a link to {os.readlink(path)}, which is not there"

    def _walk(self, folder: str, root: Root, depth: int) -> None:
        if (root["agent"], folder) in self._visited:
            return
        self._visited.add((root["agent"], folder))
        try:
            with os.scandir(folder) as found:
                entries = list(found)
            # A look at a name in an open folder is a quarter quicker than one at a long path.
            opened = os.open(folder, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
        except FileNotFoundError, NotADirectoryError:
            return
        except OSError as error:
            self.unreadable[folder] = error.strerror or "cannot be listed"
            return
        try:
            self._take(entries, opened, root, depth)
        finally:
            if opened is not None:
                os.close(opened)

    def _take(
        self, entries: list[os.DirEntry[str]], opened: int | None, root: Root, depth: int
    ) -> None:
        agent, suffixes = root["agent"], root["suffixes"]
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
                    # Not the entry's own stat, which Windows leaves stale during a write.
                    status = os.stat(path if opened is None else entry.name, dir_fd=opened)
                    if stat.S_ISREG(status.st_mode) and path not in self.logs:
                        self.logs[path] = LogFile(agent, path, status, root["folder"])
            except FileNotFoundError:
                pass
            except OSError as error:
                if entry.name.endswith(suffixes):
                    self.unreadable[path] = error.strerror or "cannot be read"
