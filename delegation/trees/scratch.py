"""A command's temporary folder. It goes when the command ends, even after `kill -9`."""

import os
import tempfile
import time
from contextlib import suppress

from delegation.config import paths
from delegation.system import files, processes
from delegation.system.lock import Lock
from delegation.trees import atomic_apply, tree_sets
from delegation.trees.checkout import Checkout
from delegation.trees.recorder import CheckoutRecorder


class Scratch:
    """A command's temporary folder, whose name marks its processes and the trees that it has."""

    def __init__(self, name: str = "") -> None:
        self.name, self._fallback = name or os.urandom(4).hex(), ""

    def __enter__(self) -> Scratch:
        try:
            self._take(paths.trees())
        except OSError:
            # An agent's sandbox leaves only the temporary folder.
            self._fallback = tempfile.mkdtemp(prefix="delegation-")
            self._take(self._fallback)
        return self

    def _take(self, parent: str) -> None:
        self.folder = os.path.join(os.path.realpath(parent), f"{self.name}.scratch")
        self._lock = Lock(self.folder + ".lock", timeout=60).__enter__()
        files.make_folder(self.folder)

    def __exit__(self, *_: object) -> None:
        _clear(self.folder, self._lock)
        if self._fallback:
            files.remove_paths([self._fallback])

    @property
    def outlasts_command(self) -> bool:
        """Say whether trees that it takes can stay on after it."""
        return not self._fallback

    def claim_trees(self, checkout: Checkout, preferred: str = "") -> CheckoutRecorder:
        """Take a set of trees for a checkout until the end, and return the recorder in it."""
        if self._fallback:
            return CheckoutRecorder(checkout, os.path.join(self.folder, "trees"))
        # No command may have followed a hook that was killed, to give its trees back.
        for lock_file in files.matching(paths.trees(), ["*.lock"]):
            sweep(lock_file)
        return CheckoutRecorder(checkout, tree_sets.claim(checkout.root, self.name, preferred))

    def new_folder(self) -> str:
        return tempfile.mkdtemp(prefix="out-", dir=self.folder)


def sweep(lock_file: str) -> None:
    """Clear up after the process that held this lock, unless it still does."""
    lock, folder = Lock(lock_file), lock_file.removesuffix(".lock")
    # A new lock with no folder is one that its process is just about to take.
    is_new = not os.path.isdir(folder) and time.time() - files.modified(lock_file) < 60
    if not is_new and lock.acquire():
        _clear(folder, lock)


def _clear(folder: str, lock: Lock) -> None:
    """Leave nothing of a scratch folder. After a failure its lock stays, for the next command."""
    name = os.path.basename(folder).removesuffix(".scratch")
    with suppress(OSError):
        try:
            processes.end_tree(name)
            atomic_apply.finish_if_begun(folder)
            tree_sets.release(name)
            files.remove_paths([folder])
        finally:
            lock.release()
        files.remove(folder + ".lock")
