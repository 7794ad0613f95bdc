"""Remove our own files, by name: DELEGATION_HOME may be a folder that holds others' too."""

import os
import shutil
from contextlib import suppress
from fnmatch import fnmatch

from delegation.config import paths
from delegation.gate import state as gate
from delegation.ingest import background
from delegation.system.lock import Lock

_CACHE = (
    "positions*",
    "snapshot*",
    "settings",
    "settings.*.tmp",
    "answer-*",
    "fault",
    "refresh.started",
)
_CACHE_LOCKS = ("refresh.lock", "start.lock")
_DATA = (
    "history.*",
    "forgotten.json",
    "gate*",
    "faults.log",
    "watcher.*",
    "installed",
    "jobs",
    "spill",
)


def _ours(folder: str, patterns: tuple[str, ...]) -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [os.path.join(folder, n) for n in sorted(names) if any(fnmatch(n, p) for p in patterns)]


def cache_files() -> list[str]:
    return _ours(paths.cache(), _CACHE)


def _delete(entries: list[str]) -> None:
    for path in entries:
        with suppress(FileNotFoundError):
            shutil.rmtree(path) if os.path.isdir(path) else os.remove(path)


def clear_cache() -> None:
    _delete(cache_files())


def disarm() -> None:
    """Installing again must not bring blocking back unasked."""
    if os.path.exists(gate.state_file()):
        with gate.Editing(reset_if_damaged=True) as state:
            state["armed"] = False


def purge() -> None:
    from delegation.jobs import control, records

    for job in records.every():
        if not job.ended:
            control.stop(job.id)
    # A refresh that is under way would write its files again.
    for lock in (background.refresh_lock(), paths.data("history.lock")):
        with Lock(lock, timeout=60):
            pass
    _delete(_ours(paths.cache(), _CACHE + _CACHE_LOCKS) + _ours(paths.data(), _DATA))
    for folder in (paths.cache(), paths.data()):
        with suppress(OSError):
            os.rmdir(folder)
