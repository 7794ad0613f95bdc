"""The folder of a tree, and a quick way to list what is in it."""

import os
from collections.abc import Collection

from delegation.system import copying
from delegation.trees.file_index import FileIndex, folders_of
from delegation.trees.recorder import CheckoutRecorder


class TreeFolder:
    """Where a tree lies, and what is known of its files."""

    def __init__(self, recorder: CheckoutRecorder, name: str) -> None:
        self.recorder, self.store = recorder, recorder.store
        self._home = os.path.join(recorder.folder, name)
        # Tools take a project's name from its folder's.
        self.path = os.path.join(self._home, "files", os.path.basename(recorder.checkout.root))
        self.index = FileIndex(self.store, self.path, self.state_file("file-index"))

    def state_file(self, name: str) -> str:
        """Return the path of a file that describes the tree, and lies outside it."""
        return os.path.join(self._home, name)

    def at(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.path, path))

    def split(self, known: Collection[str], passed: Collection[str]) -> tuple[list[str], list[str]]:
        """List the `known` files that are there, and the outermost paths that are not known.

        The paths in `passed` are left out of both lists, but for the known files inside them.
        """
        folders = folders_of((*known, *passed))
        present, unknown, waiting = [], [], [""]
        while waiting:
            prefix = waiting.pop()
            for entry in os.scandir(f"{self.path}/{prefix}"):
                path, is_folder = prefix + entry.name, is_plain_folder(entry)
                if is_folder and path in folders:
                    waiting.append(f"{path}/")
                elif not is_folder and path in known and (entry.is_file() or entry.is_symlink()):
                    present.append(path)
                elif path not in passed and prefix[:-1] not in passed:
                    unknown.append(path)
        return present, unknown

    def beside(self) -> list[str]:
        """List the full paths of whatever has been put next to the tree."""
        parent, own = os.path.split(self.path)
        return [os.path.join(parent, name) for name in sorted(os.listdir(parent)) if name != own]


def is_plain_folder(entry: os.DirEntry[str]) -> bool:
    is_folder = entry.is_dir(follow_symlinks=False)
    return is_folder and not copying.is_link(entry.stat(follow_symlinks=False))
