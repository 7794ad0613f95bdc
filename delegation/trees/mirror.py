"""Keep a private copy of a folder equal to its original, by copying only what differs."""

import os
import shutil
import stat
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property

from delegation.system import copying, files
from delegation.trees import file_index, relocation
from delegation.trees.path_map import PathMap

# The signature of each path inside a folder. The folder itself is "".
Signatures = dict[str, int]

_FOLDER, _UNKNOWN = 0, 1
# Tools check these against their sources, so each copy keeps its own.
_CACHES = frozenset(("__pycache__", ".cache", ".vite", ".vite-temp"))


def _scan(root: str, skips_caches: bool) -> Signatures:
    """List all that is in a folder, parents first. `root` may be a single file."""
    seen_at = time.time_ns()
    if not os.path.lexists(root):
        return {}
    found = {"": _signature(os.lstat(root), seen_at)}
    waiting = [""] if found[""] == _FOLDER else []
    while waiting:
        folder = waiting.pop()
        skipped = _skipped_in(root + folder) if skips_caches else ()
        # The user may be installing something at this moment.
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(root + folder) as entries:
            for entry in entries:
                if entry.name not in skipped:
                    path = f"{folder}/{entry.name}"
                    found[path] = now = _signature(entry.stat(follow_symlinks=False), seen_at)
                    if now == _FOLDER:
                        waiting.append(path)
    return found


def _signature(status: os.stat_result, seen_at: int) -> int:
    if stat.S_ISDIR(status.st_mode) and not copying.is_link(status):
        return _FOLDER
    return file_index.signature(status) if file_index.is_settled(status, seen_at) else _UNKNOWN


def _skipped_in(folder: str) -> Collection[str]:
    return _CACHES if folder.endswith("node_modules") else ("__pycache__",)


class Original:
    """A file or folder of the user's. It is listed once, however many trees copy it."""

    def __init__(self, path: str, is_dependency: bool) -> None:
        self.path, self.is_dependency = os.path.realpath(path), is_dependency

    @cached_property
    def signatures(self) -> Signatures:
        return _scan(self.path, self.is_dependency)


class Mirror:
    def __init__(self, original: Original, copy: str, state_file: str, paths: PathMap) -> None:
        self._original, self._copy = original, copy
        self._state_file, self._paths = state_file, paths
        self._copier = copying.Copier()

    def update(self, untouched: Collection[str] = ()) -> bool:
        """Undo every change to the copy, and take over every change to the original.

        The paths in `untouched` are the project's own files, which only happen to lie inside.
        Returns False if a copy had to stand in for a link.
        """
        wanted = self._original.signatures
        present = _scan(self._copy, self._original.is_dependency)
        # The signatures of the original and of the copy, as they were after the last update.
        last: tuple[Signatures, Signatures] = files.read_cached(self._state_file) or ({}, {})
        copied, made = last
        if (wanted, present) == last and _UNKNOWN not in (*wanted.values(), *present.values()):
            return True
        stale = [
            path
            for path, now in wanted.items()
            if _UNKNOWN in (now, present.get(path, _UNKNOWN))
            or (now, present[path]) != (copied.get(path), made.get(path))
        ]
        unwanted = [path for path in present if path not in wanted]
        spared = {*untouched, *file_index.folders_of(untouched)} if untouched else set()
        stale = [path for path in stale if path not in spared]
        for path in (*unwanted, *stale):
            is_still_a_folder = present.get(path) == wanted.get(path) == _FOLDER
            if path in present and path not in spared and not is_still_a_folder:
                self._remove(path)
        refused_links = self._write(stale)
        file_index.wait_until_settled()
        now = _scan(self._copy, self._original.is_dependency)
        # A copy that stands in for a link would go stale, so each update makes it afresh.
        now |= dict.fromkeys(refused_links, _UNKNOWN)
        files.write_cached(self._state_file, (wanted, now))
        return not refused_links

    def _remove(self, path: str) -> None:
        folder, name = os.path.split(self._copy + path)
        # Its compiled form is checked only by size and time, which an edit can leave as they were.
        compiled = [os.path.join(folder, "__pycache__")] if name.endswith(".py") else []
        files.remove_paths([self._copy + path, *compiled])

    def _write(self, paths: list[str]) -> list[str]:
        """Copy these paths. Returns the links among them that the system refused to make."""
        files.make_folder(os.path.dirname(self._copy))
        links = []
        for path in paths:
            with suppress(FileNotFoundError):
                status = os.lstat(self._original.path + path)
                if copying.is_link(status):
                    links.append(path)
                elif stat.S_ISDIR(status.st_mode):
                    os.makedirs(self._copy + path, exist_ok=True)
                elif stat.S_ISREG(status.st_mode):
                    self._copy_file(path, status)
        return [path for path in links if not self._copy_link(path)]

    def _copy_file(self, path: str, status: os.stat_result) -> None:
        source, target = self._original.path + path, self._copy + path
        if self._original.is_dependency and relocation.may_name_paths(path[1:], status.st_size):
            with open(target, "wb") as file:
                file.write(relocation.relocate(path, files.read(source), self._paths))
            shutil.copystat(source, target)
        else:
            self._copier.copy(source, target, status)

    def _copy_link(self, path: str) -> bool:
        source, target = self._original.path + path, self._copy + path
        text = os.readlink(source).removeprefix("\\\\?\\")
        leads_to = os.path.normpath(os.path.join(os.path.dirname(source), text))
        is_interpreter = path.startswith(("/bin/python", "/bin/pypy")) and os.path.isabs(text)
        moved = leads_to if is_interpreter else self._paths.path(leads_to)
        stays_relative = os.path.normpath(os.path.join(os.path.dirname(target), text)) == moved
        if copying.make_link(text if stays_relative else moved, target):
            return True
        if os.path.isdir(moved):
            shutil.copytree(moved, target, ignore=shutil.ignore_patterns("node_modules", ".git"))
        elif os.path.exists(moved):
            shutil.copy2(moved, target)
        return False
