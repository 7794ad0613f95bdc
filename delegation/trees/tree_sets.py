"""Lend a project's trees to one command at a time, and keep them warm in between.

A set is a folder with an object store, a delegate's tree and the trees that measure. While it is
in use it lies in the data folder, always at the same path. While it is idle it lies in the cache.
"""

import hashlib
import itertools
import os

from delegation.config import paths
from delegation.errors import DelegationError
from delegation.system import files
from delegation.system.lock import Lock

# The name of the scratch folder whose command has the set.
_OWNER = "owner"


def _lock() -> Lock:
    return Lock(paths.data("trees.lock"), timeout=60)


def _idle_folder() -> str:
    """Return where idle sets go, which a rename must be able to reach."""
    cache, beside = paths.idle_trees()
    files.make_folder(cache)
    return cache if os.stat(cache).st_dev == os.stat(paths.trees()).st_dev else beside


def claim(root: str, owner: str, preferred: str = "") -> str:
    """Take a free set of this checkout's, or begin a new one. Returns its folder."""
    project = hashlib.sha256(os.fsencode(root)).hexdigest()[:12]
    with _lock():
        idle = _idle_folder()
        warm = sorted(files.matching(idle, [f"{project}-*[0-9]"]), key=files.modified, reverse=True)
        numbered = (f"{project}-{number}" for number in itertools.count(1))
        names = itertools.chain(filter(None, [preferred]), map(os.path.basename, warm), numbered)
        name = next(name for name in names if not os.path.exists(paths.trees(name)))
        files.replace(os.path.join(idle, name, _OWNER), owner.encode(), durable=False)
        files.rename(os.path.join(idle, name), paths.trees(name))
    return os.path.realpath(paths.trees(name))


def adopt(name: str, owner: str) -> str:
    """Take a set that was left with unsaved work in it. Returns its folder."""
    with _lock():
        if files.read(paths.trees(name, _OWNER)):
            raise DelegationError("another command is using that run's tree; try again in a moment")
        files.replace(paths.trees(name, _OWNER), owner.encode(), durable=False)
    return os.path.realpath(paths.trees(name))


def release(owner: str) -> None:
    """Give back an owner's sets. One that holds unsaved work stays where it is."""
    for folder in files.matching(paths.trees(), [paths.TREE_SET]):
        if files.read(os.path.join(folder, _OWNER)) != owner.encode():
            continue
        if os.path.exists(os.path.join(folder, paths.UNSAVED)):
            files.remove(os.path.join(folder, _OWNER))
            continue
        os.utime(folder)
        try:
            with _lock():
                files.make_folder(idle := _idle_folder())
                files.rename(folder, os.path.join(idle, os.path.basename(folder)))
        except OSError:
            files.remove_paths([folder])
