"""Empty the cache, by name: DELEGATION_HOME may be a folder that holds others' files too."""

from contextlib import suppress

from delegation.config import paths
from delegation.system import files

_NAMES = ("positions*", "snapshot*", "settings", "settings.*.tmp", "answer-*", "fault")


def contents() -> list[str]:
    return files.matching(paths.cache(), (*_NAMES, "refresh.started"))


def clear() -> None:
    files.remove_all(contents())


def drop_answers() -> None:
    with suppress(OSError):
        files.remove_all(files.matching(paths.cache(), ("answer-*",)))
