"""Find a folder's Git repository by reading its files. Starting git is too slow for a hook."""

import os

from delegation.counting.paths import is_inside, normalize

# The two messages are all that a squash leaves, and a cherry-pick where refs are in a table.
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_MESSAGES = ("MERGE_MSG", "SQUASH_MSG")


def _text(*path: str) -> str:
    try:
        with open(os.path.join(*path), "rb") as file:
            return os.fsdecode(file.read(1 << 20)).strip()
    except OSError, ValueError:
        return ""


class Repository:
    def __init__(self, worktree: str) -> None:
        self.worktree = normalize(os.path.realpath(worktree))
        self._git_dir = os.path.join(worktree, ".git")
        if pointer := _text(self._git_dir).removeprefix("gitdir:").strip():
            self._git_dir = os.path.join(worktree, pointer)
        self._common_dir = os.path.realpath(self._git_dir)
        main = worktree
        parent, _ = os.path.split(self._common_dir)
        if pointer and os.path.basename(parent) == "worktrees":
            self._common_dir = main = os.path.dirname(parent)
            # A submodule's Git folder names its checkout.
            if checkout := self._setting("[core]", "worktree"):
                main = os.path.join(main, checkout)
            elif os.path.basename(main).startswith("."):
                main = os.path.dirname(main)
        # The main checkout, also for a linked worktree.
        self.root = normalize(os.path.realpath(main))

    def is_merging(self) -> bool:
        return any(
            os.path.exists(os.path.join(self._git_dir, name)) for name in _UNDER_WAY + _MESSAGES
        )

    def origin_url(self) -> str:
        return self._setting('[remote "origin"]', "url")

    def _setting(self, header: str, name: str) -> str:
        section = _text(self._common_dir, "config").partition(header)[2]
        for line in section.partition("\n[")[0].splitlines():
            key, _, value = line.partition("=")
            if key.strip() == name:
                return value.strip()
        return ""

    def other_folders(self) -> list[str]:
        """List linked worktrees, also deleted ones not yet pruned, and a separate Git folder."""
        folder = os.path.join(self._common_dir, "worktrees")
        try:
            links = [(name, _text(folder, name, "gitdir")) for name in os.listdir(folder)]
        except OSError:
            return []
        found = [normalize(os.path.join(folder, name, link, "..")) for name, link in links if link]
        common = normalize(self._common_dir)
        return found if is_inside(common, self.root) else [*found, common]


def find(folder: str) -> Repository | None:
    """Return the repository that holds a folder, which itself may no longer exist."""
    home = os.path.expanduser("~")
    start = folder
    while os.path.isabs(folder):
        # Dotfiles kept in the home folder do not make one project of all that lies under it.
        if os.path.exists(os.path.join(folder, ".git")) and (folder != home or start == home):
            return Repository(folder)
        folder, child = os.path.split(folder)
        if not child:
            break
    return None


def root_of(folder: str) -> str:
    repository = find(folder)
    return repository.root if repository else normalize(folder)


def has_conflict(path: str) -> bool:
    """Say whether a file has conflict markers, which are the only sign after popping a stash."""
    return os.path.isfile(path) and "\n<<<<<<< " in "\n" + _text(path)
