"""Change a file of the user's, and respect how they keep it."""

import os
import stat
import time

from delegation.errors import UsageError
from delegation.system import files


def rewrite(path: str, original: bytes, content: bytes) -> str:
    """Replace a user's file, and return the backup's path if there was a file before."""
    if files.read(path) != original:
        raise UsageError(f"{path} changed while we were editing it; try again")
    status = os.stat(path) if os.path.exists(path) else None
    # A rename would get past the mode, and root gets past it anyway.
    if status and not (status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise UsageError(
            f"{path} is read-only, so it was left as it is; --dry-run shows the change"
        )
    backup = ""
    if original:
        backup = f"{path}.{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.bak"
        files.replace(backup, original)
    if status and status.st_nlink > 1:
        _write_in_place(path, original, content)
    else:
        files.replace(path, content)
        os.chmod(path, status.st_mode & 0o777 if status else 0o600)
    return backup


def _write_in_place(path: str, original: bytes, content: bytes) -> None:
    """Write into the file itself, since a rename would part it from its other names."""
    with open(path, "rb+", buffering=0) as file:
        # Room is claimed first, with blanks, so that a full disk leaves a file that still parses.
        file.seek(len(original))
        padding = b" " * (len(content) - len(original))
        if file.write(padding) < len(padding):
            file.truncate(len(original))
            raise UsageError(f"{path} was left as it is, as its disk is full")
        file.seek(0)
        file.write(content.ljust(len(original)))
        file.truncate(len(content))
        os.fsync(file.fileno())
