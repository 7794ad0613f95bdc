"""Read the user's repository without changing it: new objects and indexes go to a store of ours."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from delegation.errors import DelegationError, UsageError
from delegation.system import files

SUBMODULE = "160000"

_SETTINGS = (
    *("core.fsmonitor=false", "core.splitIndex=false", "core.untrackedCache=false"),
    *("core.sparseCheckout=false", "index.sparse=false", "submodule.recurse=false"),
    *("core.safecrlf=false", "checkout.workers=0", f"core.hooksPath={os.devnull}"),
    *("core.trustctime=true", "core.checkStat=default", "core.ignoreStat=false"),
    # A large file that is not on this machine stays a pointer, and is not fetched.
    *("lfs.url=file:///nowhere", "lfs.skipdownloaderrors=true"),
)
# Git sets these for its hooks, and they would point every command at the user's checkout.
_LOCAL = ("DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY", "PREFIX")


class GitError(DelegationError):
    """It has Git's own words."""


class Change(NamedTuple):
    # A, D, M or T.
    status: str
    path: str
    mode: str
    id: str


def environment() -> dict[str, str]:
    hidden = {f"GIT_{name}" for name in _LOCAL}
    return {name: value for name, value in os.environ.items() if name not in hidden}


def run_git(cwd: str, *arguments: str, given: bytes = b"", **variables: str) -> bytes:
    command = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
    variables = {**environment(), "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", **variables}
    try:
        done = subprocess.run(command, input=given, capture_output=True, cwd=cwd, env=variables)
    except FileNotFoundError:
        raise UsageError("this needs Git, which is not on PATH") from None
    if done.returncode:
        raise GitError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return done.stdout


def names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def as_input(lines: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(line) + b"\0" for line in lines)


class Checkout:
    def __init__(self, folder: str, store: str) -> None:
        """`folder` is anywhere in it."""
        asked = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
        try:
            found = os.fsdecode(run_git(folder, "rev-parse", "--path-format=absolute", *asked))
        except GitError as error:
            raise UsageError(f"a clean tree needs a Git repository ({error})") from None
        self.root, self.git_dir, self.common_dir, self.hash_name = found.splitlines()
        self.root, self.store = os.path.realpath(self.root), store
        self.shares_history = True
        alternates = os.path.join(store, "info", "alternates")
        known, theirs = files.read(alternates), os.fsencode(f"{self.common_dir}/objects\n")
        if theirs not in known:
            files.replace(alternates, known + theirs, durable=False)

    def git(self, *arguments: str, index: str = "", work: str = "", given: bytes = b"") -> bytes:
        """With the user's settings and filters, and never with their index."""
        return run_git(
            work or self.root,
            *arguments,
            given=given,
            GIT_DIR=self.git_dir,
            GIT_WORK_TREE=work or self.root,
            GIT_OBJECT_DIRECTORY=self.store,
            GIT_INDEX_FILE=index or os.path.join(self.store, "no-index"),
        )

    def text(self, *arguments: str, index: str = "", work: str = "") -> str:
        return os.fsdecode(self.git(*arguments, index=index, work=work)).strip()

    @contextmanager
    def index(self, of_users: bool = False) -> Iterator[str]:
        path = files.draft_of(os.path.join(self.store, "index"))
        if of_users and os.path.exists(theirs := os.path.join(self.git_dir, "index")):
            # With its time, by which Git knows which entries it can trust.
            shutil.copy2(theirs, path)
        try:
            yield path
        finally:
            files.remove(path)

    def commit(self, name: str = "HEAD") -> str:
        """Its id, or nothing if there is none of that name."""
        try:
            return self.text(
                "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"
            )
        except GitError:
            return ""

    def snapshot(self) -> str:
        """The working tree as it stands: staged, unstaged and new files."""
        with self.index(of_users=True) as index:
            self.git("add", "--all", index=index)
            return self._write_flat(index, is_working_tree=True)

    def snapshot_without(self, secrets: list[bytes]) -> str:
        """Less any file with such content. If a commit has one, our trees get no history."""
        forms = {form for secret in secrets for form in (secret, secret.replace(b"\r\n", b"\n"))}
        blobs = {
            hashlib.new(self.hash_name, b"blob %d\0%b" % (len(f), f)).hexdigest() for f in forms
        }
        if not blobs:
            return self.snapshot()
        known = self.git("cat-file", "--batch-check", given="\n".join(blobs).encode())
        self.shares_history, tree = b" blob " not in known, self.snapshot()
        entries = (entry.split(None, 3) for entry in names(self.git("ls-tree", "-r", "-z", tree)))
        gone = [Change("D", path, "0", blob) for _, _, blob, path in entries if blob in blobs]
        return self.with_changes(tree, gone)

    def tree_of(self, commit: str) -> str:
        with self.index() as index:
            self.git("read-tree", commit, index=index)
            return self._write_flat(index, is_working_tree=False)

    def _write_flat(self, index: str, is_working_tree: bool) -> str:
        """Submodules that are checked out become plain folders, so their files are like any."""
        entries = names(self.git("ls-files", "--stage", "-z", index=index))
        for entry in (entry for entry in entries if entry.startswith(SUBMODULE)):
            details, _, path = entry.partition("\t")
            if os.path.exists(os.path.join(self.root, path, ".git")):
                inner = Checkout(os.path.join(self.root, path), self.store)
                tree = inner.snapshot() if is_working_tree else inner.tree_of(details.split()[1])
                self.git("update-index", "--force-remove", "--", path, index=index)
                self.git("read-tree", f"--prefix={path}/", tree, index=index)
        return self.text("write-tree", index=index)

    def ignored(self) -> list[str]:
        """A folder that is ignored whole stands for its files, and ends in a slash."""
        options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
        with self.index(of_users=True) as index:
            return names(self.git("ls-files", *options, index=index))

    def read(self, tree: str, path: str) -> bytes:
        """The file's content, or nothing if the tree has no such file."""
        try:
            return self.git("cat-file", "blob", f"{tree}:{path}")
        except GitError:
            return b""

    def changes(self, before: str, after: str) -> list[Change]:
        fields = names(self.git("diff-tree", "-r", "-z", "--no-renames", before, after))
        found = []
        for header, path in zip(fields[::2], fields[1::2], strict=True):
            _, mode, _, blob, status = header.split()
            found.append(Change(status, path, mode, blob))
        return found

    def with_changes(self, tree: str, changes: list[Change]) -> str:
        with self.index() as index:
            self.git("read-tree", tree, index=index)
            entries = as_input(f"{change.mode} {change.id}\t{change.path}" for change in changes)
            self.git("update-index", "-z", "--index-info", index=index, given=entries)
            return self.text("write-tree", index=index)

    def patch(self, before: str, after: str, *options: str) -> bytes:
        plain = ("--binary", "--full-index", "--no-ext-diff", "--no-textconv")
        return self.git("diff-tree", "-r", "-p", *plain, *options, before, after)
