"""Where a caller works, and what a delegate that it starts there could write."""

import os

from delegation.config import paths
from delegation.counting.paths import is_inside, normalize
from delegation.phrases import storable
from delegation.system import repository

# Agents keep these read-only for the models that they run.
_GUARDED = frozenset((".git", ".codex", ".agents", ".claude"))


class Place:
    def __init__(self, cwd: str) -> None:
        self.cwd = normalize(cwd)
        self.repository = repository.find(self.cwd)
        # The project's, which all its worktrees share.
        self.root = self.repository.root if self.repository else self.cwd
        self._here = _real(self.cwd)
        self.worktree = self.repository.worktree if self.repository else self._here

    @property
    def is_subfolder(self) -> bool:
        return self._here != self.worktree

    @property
    def has_card(self) -> bool:
        return bool(self.repository) and os.path.exists(os.path.join(self.worktree, paths.CARD))

    def is_delegable(self, path: str) -> bool:
        """Say whether a delegate could write a path. An inline program is taken to write here."""
        if not path:
            return True
        if "$" in path:
            return False
        path = _real(os.path.expanduser(path))
        inside = is_inside(path, self.worktree)
        if not inside or not _GUARDED.isdisjoint(path[len(self.worktree) :].split("/")):
            return False
        owner = repository.find(os.path.dirname(path))
        is_same = not (owner and self.repository) or owner.worktree == self.worktree
        return is_same and not repository.has_conflict(path)


def _real(path: str) -> str:
    return normalize(os.path.realpath(storable(path))) if os.path.isabs(path) else path
