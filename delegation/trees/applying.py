"""Bring a delegate's changes into the user's working tree, and change nothing else there."""

import os
import shutil
import sys
import zlib
from contextlib import suppress

from delegation.config import paths
from delegation.phrases import listing
from delegation.system import files
from delegation.system.lock import Lock
from delegation.trees import atomic_apply, merging
from delegation.trees.atomic_apply import Plan, Step
from delegation.trees.checkout import Checkout
from delegation.trees.file_index import folders_of
from delegation.trees.merging import ConflictError
from delegation.trees.object_store import LINK, PROGRAM, Change, Entry, ObjectStore
from delegation.trees.scratch import Scratch

_TRIES = 20


def apply(
    checkout: Checkout, store: ObjectStore, changes: list[Change], scratch: Scratch, receipt: str
) -> None:
    """Apply all of the changes, or raise ConflictError and apply none.

    The file `receipt` is made once they are in, also if another command finishes that.
    """
    root = os.fsencode(checkout.root)
    is_beside = os.stat(checkout.git_dir).st_dev == os.stat(root).st_dev
    stage = os.path.join(
        checkout.git_dir if is_beside else checkout.root, f".delegation-{scratch.name}"
    )
    with Lock(paths.cache(f"apply-{zlib.crc32(root) % 16}.lock"), timeout=120):
        for _ in range(_TRIES):
            plan = Plan(root, os.fsencode(stage), os.fsencode(receipt))
            try:
                atomic_apply.save_recovery_plan(scratch.folder, plan)
                files.remove_paths([stage])
                plan.steps = _prepare(checkout, store, changes, plan)
                if atomic_apply.carry_out(scratch.folder, plan):
                    return
            except OSError as error:
                place = error.filename2 or error.filename or checkout.root
                raise ConflictError(f"{os.fsdecode(place)}: {error.strerror}") from None
    raise ConflictError(f"{listing([change.path for change in changes])} kept changing")


def _prepare(
    checkout: Checkout, store: ObjectStore, changes: list[Change], plan: Plan
) -> list[Step]:
    """Merge with the user's files as they are now, and write the results to the stage."""
    seen = _look_at(checkout.root, changes)
    present = store.add_files(checkout.root, [path for path in seen if seen[path]])
    merged = merging.merge(store, changes, present | _left_off_disk(checkout, changes, present))
    store.write_files({str(n): c.after for n, c in enumerate(merged) if c.after}, plan.staged())
    removed = {change.before: change.path for change in merged if not change.after}
    steps = []
    for number, (path, before, after) in enumerate(merged):
        # A file that was only renamed takes its permissions along.
        like = path if before else removed.get(after, "")
        if after and after.mode != LINK and like in present and present[like].mode != LINK:
            changes_mode = after.mode != present[like].mode
            _copy_permissions(f"{checkout.root}/{like}", plan.staged(number), after, changes_mode)
        placed = atomic_apply.signature(plan.staged(number))
        steps.append(Step(os.fsencode(path), seen[path], placed))
    return steps


def _look_at(root: str, changes: list[Change]) -> dict[str, atomic_apply.Signature]:
    """Return the signature that each path will have once the work's removals are made."""
    seen = {c.path: atomic_apply.signature(f"{root}/{c.path}") for c in changes}
    removed = {c.path.lower(): c.path for c in changes if not c.after}
    gone = {path for path, _, after in changes if not after and seen[path]}
    for path in (change.path for change in changes if not change.before):
        # Where case is ignored, a file that is renamed in case alone seems to be there already.
        is_renamed = path.lower() in removed and seen[removed[path.lower()]] == seen[path]
        if is_renamed or gone & folders_of([path]):
            seen[path] = ()
    for folder in folders_of(seen) - {"", *gone}:
        if atomic_apply.signature(f"{root}/{folder}"):
            raise ConflictError(f"{folder} is a file or a link now, where the work needs a folder")
    return seen


def _left_off_disk(
    checkout: Checkout, changes: list[Change], present: dict[str, Entry]
) -> dict[str, Entry]:
    """Return the changed files that are absent only because the checkout is sparse."""
    absent = [change for change in changes if change.before and change.path not in present]
    sparse = checkout.list_files().sparse if absent else {}
    absent = [change for change in absent if change.path in sparse]
    if removed := [change.path for change in absent if not change.after]:
        fix = "add that to it with `git sparse-checkout add`"
        raise ConflictError(f"the work removes {listing(removed)}, outside your checkout; {fix}")
    return {change.path: sparse[change.path] for change in absent}


def _copy_permissions(old: str, new: str, entry: Entry, changes_mode: bool) -> None:
    """Give a new file the old one's owner and permissions, but for a change that the work made."""
    status = os.stat(old)
    with suppress(OSError):
        if sys.platform != "win32":
            os.chown(new, status.st_uid, status.st_gid)
    shutil.copystat(old, new)
    os.utime(new)
    if changes_mode:
        mode = status.st_mode & 0o7666
        os.chmod(new, mode | (mode >> 2 & 0o111 if entry.mode == PROGRAM else 0))
