"""Merge a change into the user's working tree as it is by now, and touch nothing else of theirs."""

import os
import shutil
import zlib

from delegation.config import paths
from delegation.errors import DelegationError
from delegation.phrases import listing
from delegation.system.lock import Lock
from delegation.trees import atomic_apply
from delegation.trees.checkout import Checkout, GitError, as_input, names
from delegation.trees.scratch import Scratch

_TRIES = 20


class ConflictError(DelegationError):
    """Nothing was applied."""


def apply(checkout: Checkout, scratch: Scratch, base: str, result: str, receipt: str) -> None:
    """The file `receipt` is made once the change is in, also if another command finishes that."""
    touched = [change.path for change in checkout.changes(base, result)]
    if not touched:
        return
    patch, root = checkout.patch(base, result, "--no-renames"), os.fsencode(checkout.root)
    is_beside = os.stat(checkout.git_dir).st_dev == os.stat(root).st_dev
    stage = os.path.join(
        checkout.git_dir if is_beside else checkout.root, f".delegation-{scratch.name}"
    )
    empty = atomic_apply.Plan(root, os.fsencode(stage))
    atomic_apply.announce(scratch.folder, empty)
    with Lock(paths.cache(f"apply-{zlib.crc32(root) % 16}.lock"), timeout=120):
        for _ in range(_TRIES):
            shutil.rmtree(stage, ignore_errors=True)
            now = {
                os.fsencode(p): atomic_apply.signature(os.path.join(checkout.root, p))
                for p in touched
            }
            plan = atomic_apply.Plan(root, empty.stage, os.fsencode(receipt), now)
            _prepare(checkout, plan, patch)
            try:
                if atomic_apply.land(scratch.folder, plan):
                    return
            except OSError as error:
                raise ConflictError(
                    f"{error.filename2 or error.filename}: {error.strerror}"
                ) from None
    raise ConflictError(f"{listing(touched)} kept changing")


def _prepare(checkout: Checkout, plan: atomic_apply.Plan, patch: bytes) -> None:
    """Merge in an index of just these files, and write the merged ones to the stage."""
    present = [os.fsdecode(path) for path, was in plan.paths.items() if was]
    with checkout.index() as index:
        try:
            checkout.git(
                "update-index", "--add", "-z", "--stdin", index=index, given=as_input(present)
            )
            checkout.git(
                "apply", "--cached", "--3way", "--whitespace=nowarn", index=index, given=patch
            )
        except GitError as error:
            unmerged = names(checkout.git("ls-files", "--unmerged", "-z", index=index))
            clashing = list(dict.fromkeys(entry.partition("\t")[2] for entry in unmerged))
            named = [p for p in map(os.fsdecode, plan.paths) if f"{p}:" in str(error)]
            cause = (
                f"{listing(clashing or named)} changed meanwhile" if clashing or named else error
            )
            raise ConflictError(str(cause)) from None
        checkout.git("checkout-index", "--all", f"--prefix={plan.at('new', b'')}", index=index)
    for path in plan.paths:
        old, new = plan.at("", path), plan.at("new", path)
        if all(os.path.isfile(file) and not os.path.islink(file) for file in (old, new)):
            # Git knows only whether it may be run. Who may read it stays as the user has it.
            kept = os.stat(old).st_mode & 0o666
            os.chmod(new, kept | (os.stat(new).st_mode & kept >> 2 & 0o111))
