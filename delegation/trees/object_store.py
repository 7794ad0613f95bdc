"""A Git repository of our own, which holds files byte for byte.

No filter or line-ending rule applies to it, and it borrows nothing from the user's repository.
"""

import io
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from delegation.system import files
from delegation.trees.git import GitError, join_paths, run_git, split_paths

PROGRAM, LINK, SUBMODULE = "100755", "120000", "160000"
# For `info/attributes`, which overrules a project's `.gitattributes`.
NO_CONVERSIONS = b"* -text !filter !ident !working-tree-encoding\n"

_SETTINGS = ("core.autocrlf=false", "core.ignoreCase=false", "core.looseCompression=0")


class Entry(NamedTuple):
    """A file as Git knows it: its mode, and the id of its content."""

    mode: str
    id: str


class Change(NamedTuple):
    """What happened to one path. A side is None where there is no such file."""

    path: str
    before: Entry | None
    after: Entry | None


class ObjectStore:
    def __init__(self, folder: str, hash_name: str, is_durable: bool = False) -> None:
        """Open the store in `folder`, and make it if it is not there."""
        self.folder, self.hash_name = folder, hash_name
        self._settings = (*_SETTINGS, f"core.fsync={'objects' if is_durable else 'none'}")
        self._entries: dict[str, dict[str, Entry]] = {}
        attributes = os.path.join(folder, "info", "attributes")
        if not os.path.exists(attributes):
            files.make_folder(folder)
            self.git("init", "-q", "--bare", "--template=", f"--object-format={hash_name}")
            files.replace(attributes, NO_CONVERSIONS, is_durable)

    def git(
        self, *arguments: str, index: str = "", work: str = "", given: bytes = b"", borrow: str = ""
    ) -> bytes:
        """Run Git on the store. `work` is a folder of files, and `borrow` one of more objects."""
        variables = {
            "GIT_DIR": self.folder,
            "GIT_OBJECT_DIRECTORY": self.folder,
            "GIT_INDEX_FILE": index or os.path.join(self.folder, "no-index"),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": borrow and json.dumps(borrow, ensure_ascii=False),
            **({"GIT_WORK_TREE": work} if work else {}),
        }
        cwd = work or self.folder
        return run_git(cwd, *arguments, given=given, settings=self._settings, variables=variables)

    @contextmanager
    def _new_index(self) -> Iterator[str]:
        path = files.draft_of(os.path.join(self.folder, "index"))
        try:
            yield path
        finally:
            files.remove(path)

    def add_files(self, folder: str, paths: Collection[str]) -> dict[str, Entry]:
        """Store these files of a folder, but for any that is gone or whose name Git refuses."""
        if not paths:
            return {}
        with self._new_index() as index:
            adding = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            self.git(*adding, index=index, work=folder, given=join_paths(sorted(paths)))
            listed = split_paths(self.git("ls-files", "--stage", "-z", index=index, work=folder))
        lines = (line.partition("\t") for line in listed)
        return {path: Entry(*details.split()[:2]) for details, _, path in lines}

    def add_content(self, content: bytes) -> str:
        """Store a file's content, and return its id."""
        return self.git("hash-object", "-w", "--stdin", given=content).decode().strip()

    def content(self, blob: str) -> bytes:
        return self.git("cat-file", "blob", blob)

    def contents(self, blobs: Collection[str]) -> dict[str, bytes]:
        """Return the content of each of these stored files, with one call of Git."""
        given = "".join(f"{blob}\n" for blob in blobs).encode()
        output = io.BytesIO(self.git("cat-file", "--batch", given=given) if blobs else b"")
        found = {}
        for blob in blobs:
            *_, size = output.readline().split()
            found[blob] = output.read(int(size) + 1)[:-1]
        return found

    def read(self, tree: str, path: str) -> bytes:
        """Return a file's content, or nothing if the tree has no such file."""
        try:
            return self.content(f"{tree}:{path}")
        except GitError:
            return b""

    def entries(self, tree: str) -> Mapping[str, Entry]:
        """Return every file of a tree, by its path."""
        if tree not in self._entries:
            listed = split_paths(self.git("ls-tree", "-r", "-z", tree))
            lines = (line.partition("\t") for line in listed)
            self._entries[tree] = {path: Entry(*about.split()[::2]) for about, _, path in lines}
        return self._entries[tree]

    def write_tree(self, entries: Mapping[str, Entry | None], onto: str = "") -> str:
        """Store a tree of these files on top of the tree `onto`. None removes a file."""
        with self._new_index() as index:
            if onto:
                self.git("read-tree", onto, index=index)
            self._fill(index, entries)
            tree = self.git("write-tree", index=index).decode().strip()
        if not onto or onto in self._entries:
            merged = {**self._entries.get(onto, {}), **entries}
            self._entries[tree] = {path: entry for path, entry in merged.items() if entry}
        return tree

    def _fill(self, index: str, entries: Mapping[str, Entry | None]) -> None:
        removal = Entry("0", "0" * (40 if self.hash_name == "sha1" else 64))
        # Removals go first, since a folder may take a file's place.
        paths = sorted(entries, key=lambda path: (bool(entries[path]), path))
        lines = ("{} {}\t{}".format(*(entries[path] or removal), path) for path in paths)
        self.git("update-index", "-z", "--index-info", index=index, given=join_paths(lines))

    def write_files(self, entries: Mapping[str, Entry], folder: str) -> None:
        """Write these files into a folder."""
        files.make_folder(folder)
        with self._new_index() as index:
            self._fill(index, entries)
            self.git("checkout-index", "--all", "--force", index=index, work=folder)

    def changes(self, before: str, after: str) -> list[Change]:
        """Compare two trees. A rename is a removal and an addition."""
        fields = split_paths(self.git("diff-tree", "-r", "-z", "--no-renames", before, after))
        found = []
        for header, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, status = header[1:].split()
            old = None if status == "A" else Entry(old_mode, old_id)
            found.append(Change(path, old, None if status == "D" else Entry(new_mode, new_id)))
        return found

    def with_changes(self, tree: str, changes: Iterable[Change]) -> str:
        """Return the tree that results from making these changes to `tree`."""
        entries = {change.path: change.after for change in changes}
        return self.write_tree(entries, tree) if entries else tree

    def patch(self, before: str, after: str) -> bytes:
        options = ("--binary", "--full-index", "--no-ext-diff", "--no-textconv", "--find-renames")
        return self.git("diff-tree", "-r", "-p", *options, before, after)

    def copy_from(self, objects: str, blobs: Iterable[str]) -> set[str]:
        """Copy contents from another folder of Git objects. Returns the ids that it lacks too."""
        needed = self._missing(set(blobs))
        lacking = self._missing(needed, objects)
        if given := "".join(f"{blob}\n" for blob in needed - lacking).encode():
            self.git("pack-objects", "-q", "--window=0", "pack/pack", given=given, borrow=objects)
        return lacking

    def _missing(self, blobs: set[str], borrow: str = "") -> set[str]:
        if not blobs:
            return set()
        given = "\n".join(blobs).encode()
        lines = self.git("cat-file", "--batch-check", given=given, borrow=borrow).decode()
        return {line.split()[0] for line in lines.splitlines() if line.endswith(" missing")}

    def prune(self, trees: Iterable[str]) -> None:
        """Delete the stored files that none of these trees has."""
        self.git("prune", "--expire=now", "--", *trees)
