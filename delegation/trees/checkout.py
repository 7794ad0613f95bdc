"""Read the user's repository without changing anything in it."""

import os
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from delegation.errors import UsageError
from delegation.trees import git
from delegation.trees.git import GitError, join_paths, run_git, split_paths
from delegation.trees.object_store import SUBMODULE, Entry


class FileList(NamedTuple):
    """The paths that Git tracks or would add, also in submodules and nested repositories."""

    tracked: list[str]
    untracked: list[str]
    # Tracked files that a sparse checkout may leave off the disk.
    sparse: dict[str, Entry]
    # The repositories inside it, by their folders.
    nested: dict[str, Checkout]


class Checkout:
    def __init__(self, folder: str) -> None:
        """Find the repository that holds `folder`. Raises UsageError if there is none."""
        git.check_version()
        asked = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
        try:
            found = os.fsdecode(run_git(folder, "rev-parse", "--path-format=absolute", *asked))
        except GitError as error:
            raise UsageError(f"a clean tree needs a Git repository ({error})") from None
        root, self.git_dir, self.common_dir, self.hash_name = found.splitlines()
        self.root = os.path.realpath(root)
        self.objects = os.path.join(self.common_dir, "objects")

    def git(self, *arguments: str, given: bytes = b"", index: str = "") -> bytes:
        """Run Git with the user's settings. A command that writes an index must be given one."""
        variables = {"GIT_INDEX_FILE": index} if index else {}
        return run_git(self.root, *arguments, given=given, variables=variables)

    def commit(self, name: str = "HEAD") -> str:
        """Return a commit's id, or nothing if there is none of that name."""
        asked = ("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
        try:
            return self.git(*asked).decode().strip()
        except GitError:
            return ""

    def has_object(self, name: str) -> bool:
        try:
            self.git("cat-file", "-e", name)
        except GitError:
            return False
        return True

    def branch(self) -> str:
        """Return the present branch's name, or nothing if HEAD is detached."""
        return os.fsdecode(self.git("branch", "--show-current")).strip()

    def refs(self) -> dict[str, str]:
        """Return the id of each branch and tag, by its full name."""
        form = "--format=%(refname) %(objectname)"
        lines = os.fsdecode(self.git("for-each-ref", form, "refs/tags", "refs/heads")).split("\n")
        return dict(line.split(" ") for line in lines if line)

    def list_files(self) -> FileList:
        found = FileList([], [], {}, {})
        folders: list[str] = []
        for line in split_paths(self.git("ls-files", "--stage", "-t", "-z")):
            details, _, path = line.partition("\t")
            tag, mode, blob, _ = details.split()
            (folders if mode == SUBMODULE else found.tracked).append(path)
            if tag == "S" and mode != SUBMODULE:
                found.sparse[path] = Entry(mode, blob)
        for path in split_paths(self.git("ls-files", "--others", "--exclude-standard", "-z")):
            (folders if path.endswith("/") else found.untracked).append(path.rstrip("/"))
        for folder in folders:
            if inner := self._nested(folder):
                listed = inner.list_files()
                found.tracked.extend(f"{folder}/{path}" for path in listed.tracked)
                found.untracked.extend(f"{folder}/{path}" for path in listed.untracked)
                found.nested[folder] = inner
                found.nested.update({f"{folder}/{at}": one for at, one in listed.nested.items()})
        return found

    def _nested(self, folder: str) -> Checkout | None:
        """Open the repository in a subfolder, unless it is only another worktree of this one."""
        if not os.path.exists(os.path.join(self.root, folder, ".git")):
            return None
        inner = Checkout(os.path.join(self.root, folder))
        return None if inner.common_dir == self.common_dir else inner

    def list_ignored(self) -> list[str]:
        """List the ignored paths. A folder that is ignored whole stands for its files."""
        options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
        return [path.rstrip("/") for path in split_paths(self.git("ls-files", *options))]

    def ignored_among(self, paths: Collection[str], folder: str) -> set[str]:
        """Return those of a folder's paths that Git would ignore if it were the checkout."""
        if not paths:
            return set()
        found = run_git(
            folder,
            *("check-ignore", "--no-index", "-z", "--stdin"),
            # Without the dot, a name that begins with a colon would be read as a pattern.
            given=join_paths(f"./{path}" for path in paths),
            codes=(0, 1),
            variables={"GIT_DIR": self.git_dir, "GIT_WORK_TREE": folder},
        )
        return {path.removeprefix("./") for path in split_paths(found)}

    @cached_property
    def is_partial_clone(self) -> bool:
        return any(name.endswith(".promisor") for name in os.listdir(f"{self.objects}/pack"))
