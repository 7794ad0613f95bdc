"""Store the user's files as they stand, or as a commit would put them on disk."""

import hashlib
import os
import posixpath
import shutil
import tempfile
from collections.abc import Iterable

from delegation.config import paths
from delegation.errors import DelegationError
from delegation.system import files
from delegation.trees import generated
from delegation.trees.checkout import Checkout, FileList
from delegation.trees.file_index import FileIndex, folders_of, is_under
from delegation.trees.git import GitError, join_paths, split_paths
from delegation.trees.object_store import LINK, SUBMODULE, Entry, ObjectStore

_BYTES_BETWEEN_PRUNES = 256 << 20


class CheckoutRecorder:
    """Records a checkout's files as Git trees. Each costs only what has changed since the last."""

    def __init__(self, checkout: Checkout, folder: str) -> None:
        """Open `folder`, which holds the store and what is remembered between recordings."""
        self.checkout, self.folder = checkout, folder
        self.store = ObjectStore(os.path.join(folder, "objects"), checkout.hash_name)
        self._index = FileIndex(self.store, checkout.root, os.path.join(folder, "checkout-index"))
        # These describe the latest recording.
        self.entries: dict[str, Entry] = {}
        self.listed = FileList([], [], {}, {})
        self.unignored_dependencies: list[str] = []

    def record(self) -> str:
        """Store the working tree, with its staged, unstaged and new files. Returns its id."""
        try:
            return self.store.write_tree(self.read_files())
        except GitError:
            # A cleaner of caches may have deleted some of the stored files.
            self._index.forget()
            return self.store.write_tree(self.read_files())

    def read_files(self) -> dict[str, Entry]:
        """Look at the working tree again, and return its files."""
        self.listed = listed = self.checkout.list_files()
        entries = self._index.read([*listed.tracked, *self._untracked_files()])
        # Git lists a tracked file even if a link has taken the place of its folder.
        links = {path for path, entry in entries.items() if entry.mode == LINK}
        if links := links and links & folders_of(entries):
            entries = {p: entries[p] for p in entries if p in links or not is_under(p, links)}
        absent = {path: entry for path, entry in listed.sparse.items() if path not in entries}
        lacking = self.store.copy_from(self.checkout.objects, (e.id for e in absent.values()))
        self.entries = entries | {path: e for path, e in absent.items() if e.id not in lacking}
        return self.entries

    def _untracked_files(self) -> list[str]:
        """List them without installed packages and our own folders, if those are not ignored."""
        root, untracked = self.checkout.root, self.listed.untracked
        candidates = folders_of(untracked) - folders_of(self.listed.tracked if untracked else ())
        candidates.update(path for path in untracked if os.path.islink(f"{root}/{path}"))
        self.unignored_dependencies = [
            path
            for path in sorted(candidates)
            if generated.is_dependency_folder(f"{root}/{path}", os.path.islink(f"{root}/{path}"))
        ]
        own = map(os.path.realpath, (paths.data(), paths.cache(), paths.trees()))
        left_out = [*self.unignored_dependencies]
        left_out += [
            f[len(root) + 1 :].replace(os.sep, "/") for f in own if f.startswith(root + os.sep)
        ]
        return [path for path in untracked if not is_under(path, left_out)]

    def list_ignored(self) -> list[str]:
        """List the ignored paths, also those of the nested repositories of the latest recording."""
        found = self.checkout.list_ignored()
        for folder, inner in self.listed.nested.items():
            found += [f"{folder}/{path}" for path in inner.list_ignored()]
        return found

    def prune_if_grown(self, kept_trees: Iterable[str]) -> None:
        """Delete stored files that none of these trees has, once enough has been added."""
        counter = os.path.join(self.folder, "bytes-added")
        added = (files.read_cached(counter) or 0) + self._index.bytes_read
        self._index.bytes_read = 0
        if added > _BYTES_BETWEEN_PRUNES:
            self.store.prune(kept_trees)
        files.write_cached(counter, added if added <= _BYTES_BETWEEN_PRUNES else 0)

    def without(self, tree: str, secrets: list[bytes]) -> tuple[str, bool]:
        """Take the files with any of these contents out of a recording.

        Returns the new tree, and whether the user's repository has ever stored such a file.
        """
        unix = {secret.replace(b"\r\n", b"\n") for secret in secrets}
        forms = {*secrets, *unix, *(form.replace(b"\n", b"\r\n") for form in unix)}
        hashes = (hashlib.new(self.store.hash_name, b"blob %d\0%b" % (len(f), f)) for f in forms)
        blobs = {digest.hexdigest() for digest in hashes}
        if not blobs:
            return tree, False
        gone = dict.fromkeys(path for path, entry in self.entries.items() if entry.id in blobs)
        return self.store.write_tree(gone, tree), any(map(self.checkout.has_object, blobs))

    def of_commit(self, commit: str, recording: str) -> str:
        """Store a commit's files. `recording` must be the latest one.

        Files that Git finds unchanged since then keep their bytes from the recording, so that the
        user's filters and line endings make no difference between the two trees.
        """
        entries: dict[str, Entry | None] = dict.fromkeys(self.listed.untracked)
        try:
            entries |= self._differences(self.checkout, commit, "")
        except GitError as error:
            if not self.checkout.is_partial_clone:
                raise
            fix = f"run `git diff --stat {commit[:12]}` once, which downloads them"
            raise DelegationError(
                f"this partial clone lacks some files of that commit; {fix}"
            ) from error
        return self.store.write_tree(entries, recording)

    def _differences(self, checkout: Checkout, commit: str, prefix: str) -> dict[str, Entry | None]:
        """Return the commit's version of each tracked file that is different now."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            index, wanted, submodules = f"{folder}/index", [], {}
            found: dict[str, Entry | None] = {}
            for path, old_mode, old_id, new_mode in _changed_since(checkout, commit, index):
                if SUBMODULE in (old_mode, new_mode):
                    inside = (p for p in self.entries if p.startswith(f"{prefix}{path}/"))
                    found |= {} if old_mode == new_mode else dict.fromkeys(inside)
                if old_mode == SUBMODULE:
                    submodules[path] = old_id
                    continue
                found[prefix + path] = None
                wanted += [path] if int(old_mode) else []
            files.remove(index)
            checkout.git("read-tree", commit, index=index)
            writing = ("checkout-index", f"--prefix={folder}/files/", "-z", "--stdin")
            checkout.git(*writing, index=index, given=join_paths(wanted))
            written = self.store.add_files(f"{folder}/files", wanted)
        found |= {prefix + path: entry for path, entry in written.items()}
        for path, its_commit in submodules.items():
            if inner := self.listed.nested.get(posixpath.join(prefix, path)):
                found |= self._differences(inner, its_commit, f"{prefix}{path}/")
        return found


def _changed_since(checkout: Checkout, commit: str, index: str) -> list[tuple[str, str, str, str]]:
    """List each changed path, with its mode and id in the commit, and its mode now."""
    if os.path.exists(theirs := os.path.join(checkout.git_dir, "index")):
        # With its time, by which Git knows which entries it can trust.
        shutil.copy2(theirs, index)
    checkout.git("update-index", "-q", "--unmerged", "--refresh", index=index)
    options = ("-z", "--no-renames", "--ignore-submodules=untracked")
    fields = split_paths(checkout.git("diff-index", *options, commit, "--", index=index))
    headers = (header[1:].split() for header in fields[::2])
    return [(path, h[0], h[2], h[1]) for path, h in zip(fields[1::2], headers, strict=True)]
