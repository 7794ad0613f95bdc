"""Move prepared files into the user's tree: all of them, or none.

Several renames cannot be one step. So a plan is written first, and if we are killed among them,
the next command carries it out.
"""

import os
from contextlib import suppress

import msgspec

from delegation.system import copying, files

# A file's size, time of change and inode. Moving the file does not change it.
Signature = tuple[int, ...]

_PLAN, _UNDO_PLAN = "plan", "undo-plan"


class Step(msgspec.Struct):
    """What becomes of one path. A signature is empty where there is no file."""

    path: bytes
    before: Signature
    after: Signature


class Plan(msgspec.Struct):
    root: bytes
    # A folder on the root's file system, for the new files and for those that they replace.
    stage: bytes
    # A file that is made once the change is in.
    receipt: bytes
    # None while the files are being prepared.
    steps: list[Step] | None = None

    def staged(self, number: int | str = "") -> str:
        return os.path.join(os.fsdecode(self.stage), "new", str(number))

    def replaced(self, number: int | str = "") -> str:
        return os.path.join(os.fsdecode(self.stage), "old", str(number))

    def target(self, step: Step) -> str:
        return os.fsdecode(os.path.join(self.root, step.path))


def signature(path: str) -> Signature:
    """Return the signature of a file or a link, and nothing for anything else."""
    if os.path.islink(path) or os.path.isfile(path):
        status = os.lstat(path)
        return status.st_size, status.st_mtime_ns, status.st_ino
    return ()


def save_recovery_plan(scratch: str, plan: Plan) -> None:
    """Write the plan where the next command will find it, should we be killed."""
    files.replace(os.path.join(scratch, _PLAN), msgspec.msgpack.encode(plan))


def carry_out(scratch: str, plan: Plan) -> bool:
    """Make the planned changes. Returns False, with none made, if a file was just edited."""
    files.make_folder(plan.replaced())
    for number, step in enumerate(plan.steps or ()):
        with suppress(FileNotFoundError):
            if step.before:
                copying.link_or_copy(plan.target(step), plan.replaced(number))
    save_recovery_plan(scratch, plan)
    return _finish(scratch, plan)


def finish_if_begun(scratch: str) -> None:
    """Complete or take back the plan of a command that has ended."""
    for name in (_PLAN, _UNDO_PLAN):
        if content := files.read(os.path.join(scratch, name)):
            plan = msgspec.msgpack.decode(content, type=Plan)
            with suppress(OSError):
                if plan.steps is None:
                    files.remove_paths([os.fsdecode(plan.stage)])
                elif name == _PLAN:
                    _finish(scratch, plan)
                else:
                    _undo(scratch, plan)


def _finish(scratch: str, plan: Plan) -> bool:
    """Take the remaining steps, or undo those taken. It only renames, so it needs no room."""
    steps, is_whole = dict(enumerate(plan.steps or ())), False
    try:
        is_whole = _move_in(plan, steps) and not _was_edited_at_the_last_moment(plan, steps)
    finally:
        if not is_whole:
            files.rename(os.path.join(scratch, _PLAN), os.path.join(scratch, _UNDO_PLAN))
            _undo(scratch, plan)
    if is_whole:
        files.remove_paths([os.fsdecode(plan.stage)])
        files.rename(os.path.join(scratch, _PLAN), os.fsdecode(plan.receipt))
    return is_whole


def _move_in(plan: Plan, steps: dict[int, Step]) -> bool:
    """Take each step that is still to be taken. Returns False at a file that has changed."""
    placed = {step.after for step in steps.values()}
    # Removals go first, since a folder may take a file's place, or a file a folder's.
    for number, step in sorted(steps.items(), key=lambda item: bool(item[1].after)):
        target = plan.target(step)
        now = signature(target)
        if not step.after:
            if now == step.before:
                _remove(target, os.fsdecode(plan.root))
            # Where case is ignored, the name may by now lead to a file that we have placed.
            elif now and now not in placed:
                return False
        elif signature(plan.staged(number)):
            if now != step.before:
                return False
            os.makedirs(os.path.dirname(target), exist_ok=True)
            files.rename(plan.staged(number), target)
    return True


def _was_edited_at_the_last_moment(plan: Plan, steps: dict[int, Step]) -> bool:
    """Say whether a file was written between our look at it and its replacement."""
    replaced = ((signature(plan.replaced(number)), step) for number, step in steps.items())
    return any(now and now[:2] != step.before[:2] for now, step in replaced)


def _undo(scratch: str, plan: Plan) -> None:
    """Put back each file that we have replaced, unless it has been edited since."""
    for number, step in sorted(enumerate(plan.steps or ()), key=lambda item: not item[1].after):
        target = plan.target(step)
        if signature(plan.staged(number)) or signature(target) != step.after:
            continue
        if signature(plan.replaced(number)):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            files.rename(plan.replaced(number), target)
        elif step.after and not step.before:
            _remove(target, os.fsdecode(plan.root))
    files.remove_paths([os.fsdecode(plan.stage), os.path.join(scratch, _UNDO_PLAN)])


def _remove(path: str, root: str) -> None:
    """Remove a file, and the folders that it leaves empty, but for our working folder."""
    os.remove(path)
    with suppress(OSError):
        while (path := os.path.dirname(path)) not in (root, os.getcwd()):
            os.rmdir(path)
