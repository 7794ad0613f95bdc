"""Locks that the system releases when their holder dies.

Importing filelock would take several times the hook's whole budget.
"""

import os
import sys
import time

from delegation.errors import DelegationError
from delegation.system.files import open_private

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _let_go_in_child() -> None:
        """Close inherited locks in a forked worker, which would otherwise keep them alive."""
        for lock in list(_held):
            lock.release()

    os.register_at_fork(after_in_child=_let_go_in_child)

_held: set[Lock] = set()


class Lock:
    def __init__(self, path: str, timeout: float = 0.0) -> None:
        self._path = path
        self._timeout = timeout
        self._descriptor = -1

    def acquire(self) -> bool:
        # Read-only, so that an existing lock file works in a read-only folder.
        self._descriptor = open_private(self._path, os.O_RDONLY | os.O_CREAT)
        _held.add(self)
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                _lock(self._descriptor)
            except BlockingIOError, PermissionError:
                if time.monotonic() >= deadline:
                    self.release()
                    return False
                time.sleep(0.01)
            else:
                return True

    def release(self) -> None:
        if self in _held:
            _held.remove(self)
            os.close(self._descriptor)

    def __enter__(self) -> Lock:
        if not self.acquire():
            raise DelegationError(f"another process has held {self._path} for too long")
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def is_held(path: str) -> bool:
    if not os.path.exists(path):
        return False
    # The short wait outlasts another process's probe.
    probe = Lock(path, timeout=0.005)
    free = probe.acquire()
    probe.release()
    return not free
