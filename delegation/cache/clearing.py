"""Empty the cache, by name: DELEGATION_HOME may be a folder that holds others' files too."""

from contextlib import suppress

from delegation.cache import idle_trees
from delegation.config import paths
from delegation.system import files

_ANSWERS = ("answer-[0-9]", "answer-1[0-5]")
_NAMES = (
    "positions",
    "snapshot",
    *("ledger", "ledger-attribution", "ledger-lines", "ledger-usage", "tariffs"),
    # Release 0.2.0 left the last of these, and it has names that may have to be forgotten.
    *("ledger-recent_lines", "ledger-recent_usage", "ledger-cast"),
    "settings",
    "fault",
    "nudged",
    "watched",
    "turns",
    "refresh.started",
    *_ANSWERS,
)


def contents() -> list[str]:
    return files.matching(paths.cache(), [*_NAMES, *(name + files.DRAFT for name in _NAMES)])


def clear() -> None:
    files.remove_paths(contents())
    for folder in idle_trees.every():
        idle_trees.remove(folder)


def drop_answers() -> None:
    with suppress(OSError):
        files.remove_paths(files.matching(paths.cache(), _ANSWERS))


def drop_derived() -> None:
    with suppress(OSError):
        files.remove(paths.cache("ledger"))
