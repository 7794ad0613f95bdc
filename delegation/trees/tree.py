"""A clean tree. It is a repository of its own, so its branches and stash are not the user's."""

import os
import shutil

from delegation.system import files
from delegation.trees.checkout import SUBMODULE, Change, Checkout, environment, run_git
from delegation.trees.provisions import Provisions
from delegation.trees.scratch import Scratch, remove_folder

_COMMITTER = ("-c", "user.name=delegation", "-c", "user.email=delegation@localhost")
_GUARD = os.path.join(os.path.dirname(__file__), "guard")


def path_of(scratch_folder: str, name: str, root: str) -> str:
    """Tools take a project's name from its folder's."""
    return os.path.join(scratch_folder, name, os.path.basename(root))


class Tree:
    def __init__(self, checkout: Checkout, scratch: Scratch, provisions: Provisions) -> None:
        self._checkout, self._scratch, self._provisions = checkout, scratch, provisions
        # Ours, and out of reach of whatever runs in the tree.
        self._index = files.draft_of(scratch.path("index"))
        self._disregarded: set[Change] = set()
        self.path = ""

    def set_to(self, tree: str, name: str) -> None:
        """Make it hold exactly these files. After the first time, only what differs is written."""
        path, used = path_of(self._scratch.folder, name, self._checkout.root), self.path
        files.make_folder(os.path.dirname(path) if used else path)
        if used:
            os.rename(used, path)
            remove_folder(os.path.join(path, ".git"))
        self.path = path
        self._git("read-tree", "--reset", "-u", tree)
        if used:
            self._git("clean", "-ffdxq")
        self._make_repository(tree)
        self._provisions.put_in(path)

    def snapshot(self, base: str) -> str:
        """Its files as they stand, whatever was committed there. No repository inside it is run."""
        self._git("add", "--all")
        tree = os.fsdecode(self._git("write-tree")).strip()
        changes = self._checkout.changes(base, tree)
        kept = [c for c in changes if c.mode != SUBMODULE and c not in self._disregarded]
        return tree if kept == changes else self._checkout.with_changes(base, kept)

    def disregard_changes(self, base: str) -> None:
        """What a setup command has written is no one's work."""
        self._disregarded = set(self._checkout.changes(base, self.snapshot(base)))

    def environment(self) -> dict[str, str]:
        """One in which Python finds the tree's own code, also through an editable install."""
        variables = environment()
        search = filter(None, (_GUARD, variables.get("PYTHONPATH")))
        return {
            **variables,
            **self._provisions.variables(),
            "PWD": self.path,
            "PYTHONPATH": os.pathsep.join(search),
            "DELEGATION_CHECKOUT": self._checkout.root,
            "DELEGATION_TREE": self.path,
        }

    def _git(self, *arguments: str) -> bytes:
        return self._checkout.git(*arguments, index=self._index, work=self.path)

    def _make_repository(self, tree: str) -> None:
        """With the user's history and tags, and with the tree as its latest commit."""
        checkout, own = self._checkout, os.path.join(self.path, ".git")
        run_git(self.path, "init", "-q", "--template=", f"--object-format={checkout.hash_name}")
        head = checkout.commit()
        if not head or checkout.text("rev-parse", f"{head}^{{tree}}") != tree:
            options = ("--no-gpg-sign", "-m", "Uncommitted work", *(("-p", head) if head else ()))
            head = checkout.text(*_COMMITTER, "commit-tree", *options, tree)
        files.replace(f"{own}/objects/info/alternates", os.fsencode(checkout.store), durable=False)
        if os.path.exists(shallow := os.path.join(checkout.common_dir, "shallow")):
            shutil.copy(shallow, own)
        refs = checkout.git(
            "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags", "refs/heads"
        )
        files.replace(f"{own}/packed-refs", refs, durable=False)
        run_git(self.path, "update-ref", "--no-deref", "HEAD", head)
        shutil.copy2(self._index, f"{own}/index")
