"""Sort what a delegate has left in its tree into work, other files to keep, and build output."""

import filecmp
import json
import os
from collections.abc import Collection, Iterator

import msgspec

from delegation.errors import DelegationError
from delegation.system import files
from delegation.trees import generated, tree_repository
from delegation.trees.file_index import folders_of, is_under, signature, statuses_of
from delegation.trees.object_store import LINK, Change, Entry
from delegation.trees.tree import Tree
from delegation.trees.tree_folder import TreeFolder, is_plain_folder

_MAX_TEXT_BYTES = 64 << 20


class StartingState(msgspec.Struct):
    """The tree as the delegate received it."""

    # The user's files, and those with any earlier work that this run goes on with.
    base: str
    tree: str
    dependency_folders: list[str]
    # The place of each copied folder of the user's.
    copies: dict[str, str]
    # What the card's `setup` and `copy` put there, which is no one's work.
    prepared: dict[str, Entry | None] = {}
    prepared_ignored: dict[str, int] = {}


class CollectedChanges(msgspec.Struct):
    """What is in a tree now."""

    # The project's files.
    entries: dict[str, Entry] = {}
    # Files that cannot be applied: ignored ones, and those of nested repositories and worktrees.
    others: list[str] = []
    build_output: list[str] = []
    # The delegate's changes, if it made them on top of another commit than it was given.
    stray_patch: bytes | None = None


def note_start(tree: Tree, base: str, tree_id: str, has_run_commands: bool) -> StartingState:
    """Record the tree as it is now, so that later changes show, even after a kill."""
    originals = tree.dependencies.originals
    dependencies = [path for path in originals if originals[path].is_dependency]
    start = StartingState(base, tree_id, dependencies, tree.copies)
    if has_run_commands or len(originals) > len(start.dependency_folders):
        wanted = tree.store.entries(tree_id)
        found = _find(tree, wanted, start)
        now = {path: found.entries.get(path) for path in wanted.keys() | found.entries.keys()}
        start.prepared = {path: entry for path, entry in now.items() if entry != wanted.get(path)}
        start.prepared_ignored = _signatures(tree, found.others)
    files.replace(tree.state_file("start"), json.dumps(msgspec.to_builtins(start)).encode())
    return start


def noted_start(tree: TreeFolder) -> StartingState:
    try:
        return msgspec.convert(json.loads(files.read(tree.state_file("start"))), StartingState)
    except ValueError:
        raise DelegationError(f"nothing says how {tree.path} began") from None


def collect(tree: TreeFolder, start: StartingState) -> tuple[str, CollectedChanges]:
    """Store the delegate's work. Returns the id of the tree that has it, and what was found."""
    before = tree.store.entries(start.tree)
    found = _find(tree, before, start)
    changes = []
    for path in before.keys() | found.entries.keys():
        old, new = before.get(path), found.entries.get(path)
        if new != old and new != start.prepared.get(path, old):
            changes.append(Change(path, old, new and _with_users_paths(tree, start, path, new)))
    now, root = _signatures(tree, found.others), tree.recorder.checkout.root
    changed = (path for path in now if now[path] != start.prepared_ignored.get(path))
    found.others = [path for path in changed if not _is_same(tree.at(path), f"{root}/{path}")]
    changed_tree = tree.store.with_changes(start.tree, changes)
    found.stray_patch = tree_repository.patch_if_begun_elsewhere(tree, start.tree, changed_tree)
    return changed_tree if found.stray_patch is None else start.tree, found


def _signatures(tree: TreeFolder, paths: list[str]) -> dict[str, int]:
    return {path: signature(status) for path, status in statuses_of(tree.path, paths).items()}


def _is_same(file: str, users: str) -> bool:
    are_files = all(os.path.isfile(path) and not os.path.islink(path) for path in (file, users))
    return (
        are_files and ".git" not in file.split(os.sep) and filecmp.cmp(file, users, shallow=False)
    )


def _find(tree: TreeFolder, tracked: Collection[str], start: StartingState) -> CollectedChanges:
    present, unknown = tree.split(tracked, {".git", *start.dependency_folders})
    staged, found = set(tree_repository.tracked_paths(tree)), CollectedChanges()
    staged_folders = folders_of(staged)
    new = sorted(p for path in unknown for p in files_in(tree, path, staged_folders, found))
    worktrees = [os.path.relpath(folder, tree.path) for folder in tree_repository.worktrees(tree)]
    apart = [folder.replace(os.sep, "/") for folder in worktrees]
    candidates = [
        path for path in new if ".git" not in path.split("/") and not is_under(path, apart)
    ]
    ignored = tree.recorder.checkout.ignored_among(candidates, tree.path) - staged
    found.entries = tree.index.read([*present, *(p for p in candidates if p not in ignored)])
    for path in new:
        if path not in found.entries and not generated.may_be_build_output(tree.at(path)):
            found.others.append(path)
    return found


def files_in(
    tree: TreeFolder, path: str, staged: Collection[str], found: CollectedChanges
) -> Iterator[str]:
    """Yield the files under a new path, without dependencies, caches and build output.

    `staged` are the folders in which the delegate has added files by force.
    """
    full = tree.at(path)
    if os.path.islink(full) or not os.path.isdir(full):
        yield path
        return
    if generated.is_virtual_environment(full):
        for name in generated.foreign_names_in_environment(full):
            yield from files_in(tree, f"{path}/{name}", staged, found)
        return
    if generated.is_cache(full) or generated.is_dependency_folder(full, is_ignored=False):
        return
    is_packages = generated.is_dependency_folder(full, is_ignored=True)
    is_output = generated.may_be_build_output(full) and path not in staged
    if (is_packages or is_output) and tree.recorder.checkout.ignored_among([path], tree.path):
        found.build_output += [f"{path}/"] if is_output else []
        return
    for entry in os.scandir(full):
        if is_plain_folder(entry):
            yield from files_in(tree, f"{path}/{entry.name}", staged, found)
        else:
            yield f"{path}/{entry.name}"


def _with_users_paths(tree: TreeFolder, start: StartingState, path: str, entry: Entry) -> Entry:
    """Put the user's paths back in a text file or link that names the tree's."""
    file = tree.at(path)
    if entry.mode == LINK and os.path.islink(file):
        content = os.fsencode(os.readlink(file))
    else:
        content = files.read(file) if files.size(file) < _MAX_TEXT_BYTES else b""
    restored = content
    for original, copy in start.copies.items():
        for separator in {"/", os.sep, os.sep * 2} - {"//"}:
            old, new = (os.fsencode(p.replace(os.sep, separator)) for p in (copy, original))
            restored = restored.replace(old, new)
    if restored == content or b"\0" in content:
        return entry
    return Entry(entry.mode, tree.store.add_content(restored))
