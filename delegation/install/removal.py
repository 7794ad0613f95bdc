"""Remove our own files, by name: DELEGATION_HOME may be a folder that holds others' too."""

import os
from contextlib import suppress

from delegation.cache import clearing
from delegation.config import paths
from delegation.history.lock import history_lock
from delegation.ingest import background
from delegation.jobs import control, records
from delegation.system import files
from delegation.system.lock import Lock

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


def purge() -> None:
    for job in records.every():
        if not job.ended:
            control.stop(job.id)
    # A refresh that is under way would write its files again.
    with Lock(background.refresh_lock(), timeout=60), history_lock():
        clearing.clear()
    files.remove_all(files.matching(paths.cache(), _CACHE_LOCKS))
    files.remove_all(files.matching(paths.data(), _DATA))
    for folder in (paths.cache(), paths.data()):
        with suppress(OSError):
            os.rmdir(folder)
