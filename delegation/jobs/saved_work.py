"""Save a delegate's work outside its tree, where it stays until it is applied or discarded."""

import os
import re

from delegation.config import paths
from delegation.errors import DelegationError, UsageError
from delegation.jobs import edits
from delegation.jobs.records import Job, TreeRun
from delegation.phrases import storable
from delegation.scorecard.card import NAME
from delegation.scorecard.locked_card import LOCK
from delegation.system import copying, files
from delegation.trees import applying, delegate_changes, tree_repository, tree_sets
from delegation.trees.checkout import Checkout
from delegation.trees.delegate_changes import CollectedChanges, StartingState
from delegation.trees.file_index import folders_of, statuses_of
from delegation.trees.merging import ConflictError
from delegation.trees.object_store import Change, ObjectStore
from delegation.trees.recorder import CheckoutRecorder
from delegation.trees.scratch import Scratch
from delegation.trees.tree_folder import TreeFolder

TREE_NAME = "work"
# Over this many files, a new folder is named in place of them.
_FILES_TO_NAME = 3


def store_of(job: Job, plan: TreeRun) -> ObjectStore:
    """Open the store that has both sides of each file that the run changed."""
    hash_name = "sha1" if len(plan.base) == 40 else "sha256"
    return ObjectStore(job.file("objects"), hash_name, is_durable=True)


def changes_of(job: Job, plan: TreeRun) -> list[Change]:
    return store_of(job, plan).changes(plan.base, plan.result) if plan.has_changes else []


def mark_unsaved(job: Job, tree: TreeFolder) -> None:
    """Keep the tree from being reused or removed until `save` has succeeded."""
    files.replace(os.path.join(tree.recorder.folder, paths.UNSAVED), job.id.encode())


def save(job: Job, plan: TreeRun, tree: TreeFolder, start: StartingState) -> str:
    """Save all that the delegate has left in its tree. Returns the id of the tree with its work."""
    changed, found = delegate_changes.collect(tree, start)
    _save_changes(job, plan, tree.store, tree.store.changes(start.base, changed))
    plan.edited = edits.count_between(tree.store, start.tree, changed, tree.path)
    # A verdict refines this, but a run can end without one.
    plan.card_changes = [path for path in plan.files if plan.verifies and path in (NAME, LOCK)]
    plan.build_output = list(map(storable, found.build_output))
    job.save()
    plan.kept = list(map(storable, _keep_the_rest(job, tree, found)))
    plan.other_worktrees = [
        storable(folder)
        for folder in tree_repository.worktrees(tree)
        if os.path.isdir(folder) and not folder.startswith(os.path.dirname(tree.path) + os.sep)
    ]
    job.save()
    if plan.continues:
        _take_over(job, plan.continues)
    files.remove(os.path.join(tree.recorder.folder, paths.UNSAVED))
    return changed


def _save_changes(job: Job, plan: TreeRun, source: ObjectStore, changes: list[Change]) -> None:
    """Make these changes the run's work. They then depend on no other repository."""
    store = ObjectStore(job.file("objects"), source.hash_name, is_durable=True)
    blobs = (side.id for _, *sides in changes for side in sides if side)
    if store.copy_from(source.folder, blobs):
        raise DelegationError(f"some files are missing from {source.folder}")
    before = store.write_tree({change.path: change.before for change in changes})
    after = store.write_tree({change.path: change.after for change in changes})
    plan.base, plan.result = before, after
    plan.files = [storable(change.path) for change in changes]


def _keep_the_rest(job: Job, tree: TreeFolder, found: CollectedChanges) -> list[str]:
    """Keep what is no part of the work and no tool's output. Returns a name for each thing."""
    kept = job.file("kept")
    files.remove_paths([kept])
    for path in found.others:
        _keep_file(tree.at(path), f"{kept}/files/{path}")
    names = _short_names(found.others, folders_of(found.entries))
    for name in (f"../{os.path.basename(path)}" for path in tree.beside()):
        contents = delegate_changes.files_in(tree, name, (), CollectedChanges())
        inside = statuses_of(tree.path, contents)
        for path in inside:
            _keep_file(tree.at(path), f"{kept}/outside/{path.removeprefix('../')}")
        names += [name] if inside else []
    patches = {
        f"the commits of {name}": patch
        for name, patch in tree_repository.other_commits(tree).items()
    }
    if found.stray_patch:
        patches["its changes on top of another commit than yours"] = found.stray_patch
    for number, (name, patch) in enumerate(patches.items(), 1):
        short_name = re.sub(r"[^A-Za-z0-9]+", "-", name)[:80]
        files.replace(f"{kept}/commits/{number}-{short_name}.patch", patch)
        names.append(name)
    return names


def _keep_file(source: str, target: str) -> None:
    files.make_folder(os.path.dirname(target))
    copying.link_or_copy(source, target)


def _short_names(paths: list[str], projects_folders: set[str]) -> list[str]:
    """Name each file, or a whole new folder where that has many."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        new_folders = folders_of([path]) - projects_folders
        groups.setdefault(min(new_folders, key=len, default=path), []).append(path)
    return [
        name
        for folder, inside in groups.items()
        for name in (inside if len(inside) <= _FILES_TO_NAME else [f"{folder}/"])
    ]


def _take_over(job: Job, earlier_id: str) -> None:
    """Note that an earlier run's work, and its ignored files, now belong to this run."""
    earlier = paths.data("jobs", earlier_id)
    files.replace(f"{earlier}.continued", job.id.encode())
    files.remove_paths([f"{earlier}.kept/files"])
    if os.path.isdir(f"{earlier}.kept") and not os.listdir(f"{earlier}.kept"):
        os.rmdir(f"{earlier}.kept")


def save_if_left_in_tree(job: Job, plan: TreeRun) -> None:
    """Save the work of a run that was killed, or that could not save it at the time."""
    if job.unsaved_tree:
        with Scratch() as scratch:
            folder = tree_sets.adopt(plan.tree_set, scratch.name)
            tree = TreeFolder(CheckoutRecorder(Checkout(plan.root), folder), TREE_NAME)
            save(job, plan, tree, delegate_changes.noted_start(tree))


def check_branch(plan: TreeRun, checkout: Checkout) -> None:
    """Raise ConflictError if the user is not on the branch that the work was done for."""
    now = storable(checkout.branch())
    if plan.branch not in (None, now):
        then, here = (f"the branch {name}" if name else "no branch" for name in (plan.branch, now))
        raise ConflictError(f"the run began on {then}, and you are now on {here}")


def apply(job: Job, plan: TreeRun, scratch: Scratch, any_branch: bool = False) -> None:
    """Apply the saved work. Afterwards the job `is_applied`, or its plan has the `conflict`."""
    try:
        checkout = Checkout(plan.root)
    except UsageError as error:
        raise DelegationError(f"the work cannot be applied to {plan.root}: {error}") from None
    files.remove(job.file("applied"))
    plan.conflict, plan.is_on_other_branch = "", not any_branch
    try:
        if not any_branch:
            check_branch(plan, checkout)
        plan.is_on_other_branch = False
        store, changes = store_of(job, plan), changes_of(job, plan)
        applying.apply(checkout, store, changes, scratch, job.file("applied"))
    except ConflictError as error:
        plan.conflict = storable(str(error))
    job.save()
