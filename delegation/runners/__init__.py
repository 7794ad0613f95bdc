"""The registry of test runners. All that is particular to one is in a module of its own."""

import fnmatch
import re
from collections.abc import Iterable
from functools import cache

from delegation.runners import cargo, go, jest, mocha, node, others, pytest, unittest, vitest
from delegation.runners.runner import Runner

# For one project, the first of these that works is the one to use.
EVERY: tuple[Runner, ...] = (
    *(module.RUNNER for module in (pytest, unittest, vitest, jest, mocha, node, go, cargo)),
    *others.RUNNERS,
)
# Those whose results we read ourselves, by the name that a card gives as `runner`.
READERS = {runner.name: runner for runner in EVERY if runner.reads_results}

TEST, SNAPSHOT, SETUP = "test", "snapshot", "setup"


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, dict.fromkeys(patterns))))


@cache
def _names(role: str) -> re.Pattern[str]:
    by_role = (
        {TEST: r.test_names, SNAPSHOT: r.snapshot_names, SETUP: r.setup_names} for r in EVERY
    )
    return _any_of(name for names in by_role for name in names[role])


_TEST_FOLDERS = frozenset(folder for runner in EVERY for folder in runner.test_folders)


def is_test_name(path: str) -> bool:
    """Say whether a file is named as a file of tests is."""
    return bool(_names(TEST).match(path.rpartition("/")[2]))


def is_test_file(path: str) -> bool:
    """Say whether a path from the project's root is that of a test, or of a test's data."""
    return is_test_name(path) or not _TEST_FOLDERS.isdisjoint(path.lower().split("/")[:-1])


def role_of(path: str) -> str:
    """Return TEST, SNAPSHOT or SETUP for a file that decides what tests show, or else nothing."""
    for role in (SETUP, SNAPSHOT):
        # A name may be that of a folder, and then stands for all that is in it.
        if any(map(_names(role).match, path.split("/"))):
            return role
    return TEST if is_test_file(path) else ""
