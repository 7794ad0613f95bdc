"""Leave scores for the next update, which puts them in the history."""

import os
import time
from contextlib import suppress

import msgspec

from delegation.config import paths
from delegation.counting.paths import normalize
from delegation.errors import UsageError
from delegation.phrases import storable
from delegation.scorecard.results import Result
from delegation.system import files
from delegation.trees.git import GitError, run_git


def revision_of(root: str) -> str:
    """Return the commit, with a plus if the working tree differs from it."""
    try:
        return run_git(root, "rev-parse", "HEAD").decode().strip() + "+" * bool(
            run_git(root, "status", "-s")
        )
    except GitError, UsageError:
        return ""


def record(root: str, revision: str, result: Result, run: str = "") -> None:
    """Keep a result for the history if that is possible. It is worth having either way."""
    where = (int(time.time() * 1000), storable(normalize(root)), revision, run)
    rows = [(*where, item.id, item.now.status, item.now.value) for item in result.items]
    with suppress(OSError):
        files.replace(
            paths.data("jobs", f"{os.urandom(6).hex()}.scores"), msgspec.json.encode(rows)
        )
