"""A clean tree. It is a repository of its own, so its branches and stash are not the user's."""

import os
import shutil
import sys
import time
from functools import cached_property

from delegation.system import files
from delegation.trees.checkout import (
    SUBMODULE,
    Change,
    Checkout,
    environment,
    run_git,
)
from delegation.trees.dependencies import Dependencies
from delegation.trees.scratch import Scratch, remove_folder

_COMMITTER = ("-c", "user.name=delegation", "-c", "user.email=delegation@localhost")
_GUARD = os.path.join(os.path.dirname(__file__), "guard")


def path_of(scratch_folder: str, name: str, root: str) -> str:
    """Tools take a project's name from its folder's."""
    return os.path.join(scratch_folder, name, os.path.basename(root))


def _changed_at(path: bytes) -> int:
    try:
        return os.lstat(path).st_ctime_ns
    except OSError:
        return 0


class Tree:
    def __init__(self, checkout: Checkout, scratch: Scratch, dependencies: Dependencies) -> None:
        self._checkout, self._scratch, self._dependencies = checkout, scratch, dependencies
        # Ours, and out of reach of whatever runs in the tree.
        self._index = files.draft_of(scratch.path("index"))
        self._disregarded: set[Change] = set()
        self._written, self._is_just_seen = 0, False
        self.path = ""

    def set_to(self, tree: str, name: str) -> None:
        """Make it hold exactly these files. After the first time, only what differs is written."""
        path, used = path_of(self._scratch.folder, name, self._checkout.root), self.path
        files.make_folder(os.path.dirname(path) if used else path)
        if used:
            os.rename(used, path)
            remove_folder(os.path.join(path, ".git"))
        self.path = path
        if used and not self._is_just_seen:
            self._vouch_for_untouched_files()
        self._is_just_seen = False
        self._git("read-tree", "--reset", "-u", tree)
        self._written = os.stat(self._index).st_ctime_ns
        if used:
            self._git("clean", "-ffdxq")
        self._make_repository(tree)
        self._dependencies.put_in(path)

    def snapshot(self, base: str) -> str:
        """Its files as they stand, whatever was committed there. No repository inside it is run."""
        self._vouch_for_untouched_files()
        self._git("add", "--all")
        self._written = os.stat(self._index).st_ctime_ns
        self._postdate_index()
        tree = os.fsdecode(self._git("write-tree")).strip()
        changes = self._checkout.changes(base, tree)
        kept = [c for c in changes if c.mode != SUBMODULE and c not in self._disregarded]
        return tree if kept == changes else self._checkout.with_changes(base, kept)

    def give_up(self) -> None:
        """Straight after a snapshot, with nothing left running in it."""
        self._postdate_index()
        self._is_just_seen = True

    def disregard_changes(self, base: str) -> None:
        """What a setup command has written is no one's work."""
        self._disregarded = set(self._checkout.changes(base, self.snapshot(base)))

    def environment(self) -> dict[str, str]:
        """One in which Python finds the tree's own code, also through an editable install."""
        variables = environment()
        search = filter(None, (_GUARD, variables.get("PYTHONPATH")))
        return {
            **variables,
            **self._dependencies.variables(),
            "PWD": self.path,
            "PYTHONPATH": os.pathsep.join(search),
            "DELEGATION_CHECKOUT": self._checkout.root,
            "DELEGATION_TREE": self.path,
        }

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        return self._checkout.git(*arguments, index=self._index, work=self.path, given=given)

    def _vouch_for_untouched_files(self) -> None:
        """Git tells time in seconds, and would read again all that is as new as its index.

        So the index is dated later, and forgets the files that changed after it by a finer clock.
        """
        entries = self._git("ls-files", "--stage", "-z").split(b"\0")[:-1]
        root = os.fsencode(self.path + "/")
        touched = [e for e in entries if _changed_at(root + e.partition(b"\t")[2]) >= self._written]
        self._postdate_index()
        if touched:
            self._git("update-index", "-z", "--index-info", given=b"\0".join([*touched, b""]))
            self._postdate_index()

    def _postdate_index(self) -> None:
        # On Windows a file's `ctime` is that of its making, so there Git must do the reading.
        if sys.platform != "win32":
            os.utime(self._index, (later := time.time() + 2, later))

    @cached_property
    def _history(self) -> tuple[str, str, bytes]:
        """The user's latest commit, its tree, and their tags and branches."""
        checkout, form = self._checkout, "--format=%(objectname) %(refname)"
        if not checkout.shares_history:
            return "", "", b""
        head = checkout.commit()
        tree = head and checkout.text("rev-parse", f"{head}^{{tree}}")
        return head, tree, checkout.git("for-each-ref", form, "refs/tags", "refs/heads")

    def _make_repository(self, tree: str) -> None:
        """With the user's history and tags, and with the tree as its latest commit."""
        checkout, own = self._checkout, os.path.join(self.path, ".git")
        options = ("--template=", f"--object-format={checkout.hash_name}")
        run_git(self.path, "init", "-q", *options, GIT_DEFAULT_REF_FORMAT="files")
        head, its_tree, refs = self._history
        if its_tree != tree:
            commit = ("--no-gpg-sign", "-m", "Uncommitted work", *(("-p", head) if head else ()))
            head = checkout.text(*_COMMITTER, "commit-tree", *commit, tree)
        files.replace(f"{own}/objects/info/alternates", os.fsencode(checkout.store), durable=False)
        if os.path.exists(shallow := os.path.join(checkout.common_dir, "shallow")):
            shutil.copy(shallow, own)
        files.replace(f"{own}/packed-refs", refs, durable=False)
        files.replace(f"{own}/HEAD", f"{head}\n".encode(), durable=False)
        shutil.copy2(self._index, f"{own}/index")
