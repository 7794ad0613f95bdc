"""Copy files and make links, in the cheapest way that each system allows."""

import os
import shutil
import stat
import sys

if sys.platform == "win32":
    import _winapi

    def _clone(source: str, target: str) -> bool:
        return False

elif sys.platform == "darwin":
    import ctypes

    _LIBC = ctypes.CDLL(None)

    def _clone(source: str, target: str) -> bool:
        return not _LIBC.clonefile(os.fsencode(source), os.fsencode(target), 0)

else:
    import fcntl

    _FICLONE = 0x40049409

    def _clone(source: str, target: str) -> bool:
        with open(source, "rb", buffering=0) as old, open(target, "wb", buffering=0) as new:
            try:
                fcntl.ioctl(new.fileno(), _FICLONE, old.fileno())
            except OSError:
                return False
        return True


_JUNCTION = 0xA0000003


class Copier:
    """Copies files with their modes and times, by reflink until the file system refuses one."""

    def __init__(self) -> None:
        self._can_clone = True

    def copy(self, source: str, target: str, status: os.stat_result) -> None:
        """Copy a file to a path that does not exist yet. The two never share later changes."""
        self._can_clone = self._can_clone and _clone(source, target)
        if not self._can_clone:
            # `shutil.copy2` looks at each file five more times, which doubles the time of a copy.
            with open(source, "rb", buffering=0) as old, open(target, "wb") as new:
                shutil.copyfileobj(old, new)
        os.chmod(target, stat.S_IMODE(status.st_mode))
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def is_link(status: os.stat_result) -> bool:
    """Say whether this is a symbolic link, or a junction on Windows."""
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def make_link(destination: str, path: str) -> bool:
    """Make `path` a link to `destination`, and return False if the system refuses.

    Windows allows a symbolic link only with a privilege, so a folder gets a junction there.
    """
    try:
        if sys.platform == "win32":
            absolute = os.path.join(os.path.dirname(path), destination)
            if os.path.isdir(absolute):
                _winapi.CreateJunction(os.path.abspath(absolute), path)
                return True
        os.symlink(destination, path)
    except OSError:
        return False
    return True


def link_or_copy(source: str, target: str) -> None:
    """Give a file a second name, or copy it where there are no hard links."""
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError, NotImplementedError:
        shutil.copy2(source, target, follow_symlinks=False)
