"""Merge a delegate's changes with what the user has done to the same files meanwhile."""

import tempfile
from collections.abc import Iterable, Mapping

from delegation.errors import DelegationError
from delegation.phrases import listing
from delegation.trees.git import GitError
from delegation.trees.object_store import LINK, Change, Entry, ObjectStore


class ConflictError(DelegationError):
    """The work does not fit the user's files, and nothing was changed."""


def merge(
    store: ObjectStore, changes: Iterable[Change], present: Mapping[str, Entry]
) -> list[Change]:
    """Return the changes that bring the work into the `present` files. Raises ConflictError."""
    merged, clashing = [], []
    for path, before, after in changes:
        now = present.get(path)
        if now == after:
            continue
        if now == before:
            merged.append(Change(path, now, after))
        elif now and before and after and (both := _merge_file(store, now, before, after)):
            merged.append(Change(path, now, both))
        else:
            clashing.append(path)
    if clashing:
        raise ConflictError(f"{listing(clashing)} changed meanwhile")
    return merged


def _merge_file(store: ObjectStore, now: Entry, before: Entry, after: Entry) -> Entry | None:
    """Merge line by line, or return None if the two sides changed the same lines."""
    if LINK in (now.mode, before.mode, after.mode):
        return None
    mode = now.mode if after.mode == before.mode else after.mode
    if len({now.id, before.id, after.id}) < 3:
        return Entry(mode, after.id if now.id == before.id else now.id)
    sides = {"now": now, "before": before, "after": after}
    with tempfile.TemporaryDirectory(dir=store.folder) as folder:
        store.write_files(sides, folder)
        try:
            content = store.git("merge-file", "--stdout", "--quiet", *sides, work=folder)
        except GitError:
            return None
    return Entry(mode, store.add_content(content))
