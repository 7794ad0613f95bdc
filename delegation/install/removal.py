"""Remove our own files, by their exact names: DELEGATION_HOME may hold others' too."""

import os
from contextlib import suppress

from delegation import faults
from delegation.cache import clearing
from delegation.config import paths
from delegation.history import location
from delegation.history.lock import history_lock
from delegation.ingest import background
from delegation.jobs import control, records
from delegation.system import files
from delegation.system.lock import Lock

_CACHE = ("refresh.lock", "start.lock", *(f"apply-{number}.lock" for number in range(16)))
_DATA = (
    "history.lock",
    "gate.json",
    "gate.lock",
    "gate-log.jsonl",
    "gate-log.lock",
    "watcher.json",
    "watcher.lock",
    "installed",
    "jobs.lock",
    "trees.lock",
    "trusted-cards",
    "codex-void-trust",
)


def purge() -> None:
    for job in records.every():
        (job if job.ended else control.stop(job.id)).delete()
    # A refresh that is under way would write its files again.
    with Lock(background.refresh_lock(), timeout=60), history_lock():
        clearing.clear()
        files.remove_paths([*location.every_file(), *location.spill_files()])
    files.remove_paths(files.matching(paths.data("jobs"), ["*.scores"]))
    files.remove_paths(files.matching(paths.held_out(), ["*.csv", "*.old", "*.attempts", "*.lock"]))
    named = [*map(paths.cache, _CACHE), *map(paths.data, _DATA)]
    for path in (*named, faults.log_file(), paths.watcher_log()):
        files.remove_paths([path, *location.glob_suffix(path, files.DRAFT)])
    for folder in (
        paths.data("jobs"),
        paths.data("spill"),
        paths.held_out(),
        *paths.idle_trees(),
        paths.trees(),
        paths.cache(),
        paths.data(),
    ):
        with suppress(OSError):
            os.rmdir(folder)
