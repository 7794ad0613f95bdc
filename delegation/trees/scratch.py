"""A folder for trees and output that goes when its process does, even after `kill -9`."""

from __future__ import annotations

import os
import shutil
import stat
import subprocess
import tempfile
import time
from contextlib import suppress

from delegation.config import paths
from delegation.system import files, processes
from delegation.system.lock import Lock
from delegation.trees import atomic_apply


class Scratch:
    """Its name is also the marker of every process that is started for it."""

    def __init__(self, name: str = "") -> None:
        self.name = name or os.urandom(4).hex()

    def __enter__(self) -> Scratch:
        try:
            self._take(paths.trees())
        except OSError:
            # An agent's sandbox leaves only the temporary folder.
            self._take(tempfile.mkdtemp(prefix="delegation-"))
        return self

    def _take(self, parent: str) -> None:
        self.folder = os.path.join(os.path.realpath(parent), self.name)
        self._lock = Lock(self.folder + ".lock", timeout=60).__enter__()
        files.make_folder(self.folder)

    def __exit__(self, *_: object) -> None:
        _clear(self.folder)
        self._lock.release()
        files.remove(self.folder + ".lock")
        if (parent := os.path.dirname(self.folder)) != os.path.realpath(paths.trees()):
            os.rmdir(parent)

    def path(self, *names: str) -> str:
        return os.path.join(self.folder, *names)

    def new_folder(self) -> str:
        return tempfile.mkdtemp(prefix="out-", dir=self.folder)


def sweep(lock_file: str) -> None:
    """Clear up after the process that held this lock, unless it still does."""
    lock, folder = Lock(lock_file), lock_file.removesuffix(".lock")
    # A new lock with no folder is one that its process is just about to take.
    is_new = not os.path.isdir(folder) and time.time() - files.modified(lock_file) < 60
    if not is_new and lock.acquire():
        _clear(folder)
        lock.release()
        with suppress(OSError):
            files.remove(lock_file)


def _clear(folder: str) -> None:
    processes.end_tree(os.path.basename(folder))
    atomic_apply.finish_if_begun(folder)
    remove_folder(folder)


def remove_folder(folder: str) -> None:
    # On a large tree it takes half the time that Python does.
    with suppress(OSError):
        subprocess.run(["rm", "-rf", "--", folder], stderr=subprocess.DEVNULL)
    # Go's module cache and Git's objects are read-only.
    for parent, folders, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (*folders, *names)):
            with suppress(OSError):
                if not os.path.islink(path):
                    os.chmod(path, stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)
