"""The files that make up the history."""

import glob
import os

from delegation.config import paths
from delegation.errors import DelegationError
from delegation.system import files

# How the name of a damaged file goes on from that of the file itself.
_DAMAGED = ".damaged-[0-9]*-[0-9]*-*"


def history() -> str:
    """Return the history's path with links resolved, so that a replacement goes through them."""
    missing = paths.history_file()
    while not os.path.exists(missing) and missing != os.path.dirname(missing):
        if os.path.islink(missing):
            raise DelegationError(
                f"{missing} is a link to {os.readlink(missing)}, which is not there; "
                "make that available, or remove the link"
            )
        missing = os.path.dirname(missing)
    return os.path.realpath(paths.history_file())


def backup() -> str:
    return paths.data("history.backup")


def journal() -> str:
    return paths.data("history.journal")


def tombstones() -> str:
    return paths.data("forgotten.json")


def before_migration(version: object) -> str:
    return paths.data(f"history.format-{version}")


def glob_suffix(path: str, ending: str) -> list[str]:
    return sorted(glob.glob(glob.escape(path) + ending))


def older_formats() -> list[str]:
    return glob_suffix(before_migration(""), "[0-9]")


def damaged_copies() -> list[str]:
    return [*glob_suffix(paths.history_file(), _DAMAGED), *glob_suffix(backup(), _DAMAGED)]


def leftover_drafts() -> list[str]:
    """List the drafts that a killed process has left."""
    drafted = (paths.history_file(), backup(), tombstones(), paths.history_state())
    real = [*map(os.path.realpath, drafted), before_migration(1)]
    return [draft for path in real for draft in glob_suffix(path, files.DRAFT)]


def spill_files() -> list[str]:
    """List the files of what DuckDB had no memory for, in a process that was killed."""
    return glob_suffix(paths.data("spill", "duckdb_temp_"), "*")


def every_file() -> list[str]:
    """List the history's files that exist, and the targets of those that are links."""
    fixed = (paths.history_file(), backup(), journal(), tombstones(), paths.history_state())
    named = [*fixed, *map(os.path.realpath, fixed)]
    logs = [path + ".wal" for path in (paths.history_file(), history())]
    found = (*named, *logs, *older_formats(), *damaged_copies(), *leftover_drafts())
    return list(dict.fromkeys(filter(os.path.lexists, found)))
