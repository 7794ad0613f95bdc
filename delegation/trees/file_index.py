"""Remember the files of a folder, so that only those that have changed are read again."""

import os
import stat
import time
from collections.abc import Iterable, Mapping

from delegation.system import files
from delegation.trees.object_store import Entry, ObjectStore

Statuses = dict[str, os.stat_result]

_SECOND = 10**9
# How long a file system's clock may stand still, where it has fractions of a second and where not.
_TICK, _COARSE_TICK = _SECOND // 50, 2 * _SECOND


def signature(status: os.stat_result) -> int:
    """Return a number that changes whenever the file does."""
    return hash(
        (status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_mode)
    )


def is_settled(status: os.stat_result, seen_at: int) -> bool:
    """Say whether the file was old enough when it was seen for its next change to show."""
    tick = _TICK if status.st_ctime_ns % _SECOND else _COARSE_TICK
    return seen_at - status.st_ctime_ns > tick


def wait_until_settled() -> None:
    """Wait until the files that were just written can be known by their signatures."""
    time.sleep(1.1 * _TICK / _SECOND)


def is_file(status: os.stat_result) -> bool:
    """Say whether Git could store it: a plain file or a symbolic link."""
    return stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)


def statuses_of(folder: str, paths: Iterable[str]) -> Statuses:
    """Return the status of each of these paths that is a file or a link."""
    found = {}
    for path in paths:
        try:
            status = os.lstat(f"{folder}/{path}")
        except FileNotFoundError, NotADirectoryError:
            continue
        if is_file(status):
            found[path] = status
    return found


def folders_of(paths: Iterable[str]) -> set[str]:
    """Return every folder that leads to one of these paths."""
    found = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in found:
            found.add(path)
    return found


def is_under(path: str, folders: Iterable[str]) -> bool:
    """Say whether a path is one of these folders, or lies inside one."""
    return any(path == folder or path.startswith(f"{folder}/") for folder in folders)


class FileIndex:
    def __init__(self, store: ObjectStore, folder: str, index_file: str) -> None:
        self._store, self._folder, self._index_file = store, folder, index_file
        self._known: dict[str, tuple[int, str, str]] = files.read_cached(index_file) or {}
        # The size of the files that had to be read.
        self.bytes_read = 0

    def read(self, paths: Iterable[str]) -> dict[str, Entry]:
        """Return these files as they are now, and put the content of changed ones in the store."""
        seen_at, statuses = time.time_ns(), statuses_of(self._folder, paths)
        entries, changed = {}, []
        for path, status in statuses.items():
            known = self._known.get(path)
            if known and known[0] == signature(status):
                entries[path] = Entry(*known[1:])
            else:
                changed.append(path)
                self.bytes_read += status.st_size
        added = self._store.add_files(self._folder, changed)
        if changed or len(entries) != len(self._known):
            self._known = {path: self._known[path] for path in entries}
            self._remember(added, statuses, seen_at)
        return entries | added

    def note_written(self, entries: Mapping[str, Entry]) -> None:
        """Remember files that we have just written, which nothing else is changing."""
        wait_until_settled()
        self._remember(entries, statuses_of(self._folder, entries), time.time_ns())

    def forget(self) -> None:
        self._known = {}

    def _remember(self, entries: Mapping[str, Entry], statuses: Statuses, seen_at: int) -> None:
        for path, entry in entries.items():
            if is_settled(statuses[path], seen_at):
                self._known[path] = (signature(statuses[path]), *entry)
        files.write_cached(self._index_file, self._known)
