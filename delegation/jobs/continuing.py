"""Go on with the work of an earlier run."""

import os
import shutil

from delegation import agents
from delegation.agents import resuming
from delegation.errors import DelegationError
from delegation.jobs import saved_work
from delegation.jobs.records import Job
from delegation.trees import merging
from delegation.trees.recorder import CheckoutRecorder
from delegation.trees.tree_folder import TreeFolder


def with_earlier_work(earlier: Job, recorder: CheckoutRecorder, base: str) -> str:
    """Return the latest recording with the earlier run's work in it."""
    plan, store = earlier.isolation, recorder.store
    if not plan or not plan.has_changes or earlier.is_applied:
        return base
    changes = saved_work.changes_of(earlier, plan)
    store.copy_from(earlier.file("objects"), (s.id for _, *sides in changes for s in sides if s))
    try:
        return store.with_changes(base, merging.merge(store, changes, recorder.entries))
    except merging.ConflictError as error:
        cause = f"the work of run {earlier.id} no longer fits your files: {error}"
        raise DelegationError(f"{cause}. Set your own edit aside, and try again") from None


def restore_kept_files(earlier: Job, tree: TreeFolder) -> None:
    """Put back the files that the earlier run made and that Git ignores."""
    kept = os.path.join(earlier.file("kept"), "files")
    for folder, subfolders, names in os.walk(kept):
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        target = tree.at(os.path.relpath(folder, kept))
        os.makedirs(target, exist_ok=True)
        for name in (*names, *links):
            if os.path.lexists(os.path.join(target, name)):
                os.remove(os.path.join(target, name))
            shutil.copy2(os.path.join(folder, name), target, follow_symlinks=False)


def resuming_command(earlier: Job, command: list[str], tree: str) -> list[str]:
    """Return the command that resumes the earlier run's session, or nothing if there is none.

    A session knows its folder by its path, so it can go on only in the same tree.
    """
    plan, session = earlier.isolation, earlier.session
    if not (plan and plan.tree == tree and session and any(map(os.path.exists, earlier.logs))):
        return []
    return resuming.resume_command(agents.get(earlier.agent), command, session)
