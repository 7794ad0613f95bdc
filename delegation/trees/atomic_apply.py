"""Move prepared files into the user's tree: all of them, or none.

Several renames cannot be one step. So a plan is written first, and if we are killed among them,
the next command carries it out.
"""

import os
import shutil
from contextlib import suppress

import msgspec

from delegation.system import files


class Plan(msgspec.Struct):
    root: bytes
    # On the root's file system. `new` in it has the files, and `old` gets links to those replaced.
    stage: bytes
    # A file that is made once the change is in.
    receipt: bytes = b""
    # Each path's signature when it was merged.
    paths: dict[bytes, tuple[int, ...]] = {}

    def at(self, folder: str, path: bytes) -> str:
        parts = (self.stage, os.fsencode(folder)) if folder else (self.root,)
        return os.fsdecode(os.path.join(*parts, path))


def signature(path: str) -> tuple[int, ...]:
    """Empty unless it is a file or a link. Another name for the file does not change it."""
    if os.path.islink(path) or os.path.isfile(path):
        status = os.lstat(path)
        return status.st_size, status.st_mtime_ns, status.st_ino
    return ()


def announce(scratch: str, plan: Plan) -> None:
    files.replace(os.path.join(scratch, "plan"), msgspec.msgpack.encode(plan))


def land(scratch: str, plan: Plan) -> bool:
    """False, with nothing changed, if the user has just edited one of the files."""
    for path, was in plan.paths.items():
        if was:
            files.make_folder(os.path.dirname(plan.at("old", path)))
            with suppress(FileNotFoundError):
                _keep(plan.at("", path), plan.at("old", path))
    placed = {path: signature(plan.at("new", path)) for path in plan.paths}
    announce(scratch, plan)
    is_whole = False
    try:
        moved = _carry_out(plan)
        # An edit in the last moment shows in the file that was replaced.
        kept = (signature(plan.at("old", path))[:2] == was[:2] for path, was in plan.paths.items())
        is_whole = moved and all(kept)
    finally:
        if is_whole:
            files.replace(os.fsdecode(plan.receipt), b"", durable=False)
        else:
            _undo(plan, placed)
        announce(scratch, Plan(plan.root, plan.stage))
    return is_whole


def finish_if_begun(scratch: str) -> None:
    if content := files.read(os.path.join(scratch, "plan")):
        plan = msgspec.msgpack.decode(content, type=Plan)
        with suppress(OSError):
            if plan.paths:
                _carry_out(plan)
                files.replace(os.fsdecode(plan.receipt), b"", durable=False)
        shutil.rmtree(plan.stage, ignore_errors=True)


def _keep(source: str, target: str) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except (PermissionError, NotImplementedError):
        # Not every file system has hard links.
        shutil.copy2(source, target, follow_symlinks=False)


def _carry_out(plan: Plan) -> bool:
    """A file that has changed since is left alone. Returns whether there was none."""
    is_whole = True
    # Deletions first, since a folder may take a file's place, or a file a folder's.
    for path in sorted(plan.paths, key=lambda path: bool(signature(plan.at("new", path)))):
        target, new = plan.at("", path), plan.at("new", path)
        if signature(target) != plan.paths[path]:
            is_whole = False
        elif signature(new):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            files.rename(new, target)
        elif plan.paths[path]:
            _remove(target, os.fsdecode(plan.root))
    return is_whole


def _undo(plan: Plan, placed: dict[bytes, tuple[int, ...]]) -> None:
    for path in sorted(plan.paths, key=lambda path: not placed[path]):
        target, old = plan.at("", path), plan.at("old", path)
        was_moved = not signature(plan.at("new", path)) and signature(target) == placed[path]
        if was_moved and signature(old):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            files.rename(old, target)
        elif was_moved and placed[path]:
            _remove(target, os.fsdecode(plan.root))


def _remove(path: str, root: str) -> None:
    """With the folders that it leaves empty, but for the one in which we were started."""
    os.remove(path)
    with suppress(OSError):
        while (path := os.path.dirname(path)) not in (root, os.getcwd()):
            os.rmdir(path)
