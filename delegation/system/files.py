"""Private files, replaced atomically."""

import marshal
import os
import sys
import time
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

type Signature = tuple[int, ...]

_RENAME_RETRIES = 50 if sys.platform == "win32" else 0
# A pattern for what `draft_of` adds to a name, and DuckDB to that.
DRAFT = "." + "[0-9a-f]" * 8 + ".tmp*"


def folder_from_env(variable: str) -> str:
    """Return the absolute folder that an environment variable names, or nothing."""
    value = os.environ.get(variable)
    return os.path.abspath(os.path.expanduser(value)) if value else ""


def make_folder(folder: str) -> None:
    if folder and not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        if parent != folder:
            make_folder(parent)
        os.makedirs(folder, 0o700, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """Open a file that only the user can read. It also serves as an `opener` for `open`."""
    make_folder(os.path.dirname(path))
    return os.open(path, flags | getattr(os, "O_BINARY", 0), 0o600)


def draft_of(path: str) -> str:
    return f"{path}.{os.urandom(4).hex()}.tmp"


def replace(path: str, content: bytes, durable: bool = True) -> None:
    """Replace a file's content, whole or not at all, and through any link."""
    path = os.path.realpath(path) if os.path.islink(path) else path
    draft = draft_of(path)
    try:
        with open(draft, "xb", opener=open_private) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        rename(draft, path)
    finally:
        remove(draft)


def rename(source: str, target: str) -> None:
    """Rename a file, trying again while Windows refuses because the target is being read."""
    for _ in range(_RENAME_RETRIES):
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(0.02)
    return os.replace(source, target)


def read(path: str) -> bytes:
    """Return the file's content, or nothing if there is no such file."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError, NotADirectoryError:
        return b""


def parse_json(content: bytes) -> object:
    import json

    return json.loads(content)


def remove(path: str) -> None:
    try:
        os.remove(path)
    except FileNotFoundError, NotADirectoryError:
        pass


def matching(folder: str, patterns: Sequence[str]) -> list[str]:
    from fnmatch import fnmatch

    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, n) for n in names if any(fnmatch(n, p) for p in patterns)]


def remove_paths(paths: Sequence[str]) -> None:
    """Remove files and folders, also read-only ones. Links are never followed."""
    for path in paths:
        try:
            remove(path)
        except IsADirectoryError, PermissionError:
            if not os.path.isdir(path) or os.path.islink(path):
                raise
            _remove_folder(path)


def _remove_folder(folder: str) -> None:
    import shutil

    try:
        shutil.rmtree(folder)
    except PermissionError:
        # Go's module cache and Git's objects are read-only.
        _make_writable(folder)
        shutil.rmtree(folder)


def _make_writable(folder: str) -> None:
    os.chmod(folder, 0o700)
    for entry in os.scandir(folder):
        is_link = os.path.realpath(entry.path) != os.path.join(os.path.realpath(folder), entry.name)
        if entry.is_dir() and not is_link:
            _make_writable(entry.path)
        elif sys.platform == "win32" and not is_link:
            os.chmod(entry.path, 0o700)


def disk_usage(path: str) -> int:
    """Return the bytes that a file or a folder takes on disk, as far as it can be read."""
    try:
        status = os.lstat(path)
        is_folder = os.path.isdir(path) and not os.path.islink(path)
        inside = [entry.path for entry in os.scandir(path)] if is_folder else []
    except OSError:
        return 0
    own: int = getattr(status, "st_blocks", 0) * 512 or status.st_size
    return own + sum(map(disk_usage, inside))


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def signature(path: str) -> Signature:
    """Return a value that changes whenever the file does, and is empty if there is no file."""
    now = _status(path)
    return (now.st_size, now.st_mtime_ns, now.st_ctime_ns, now.st_ino) if now else ()


def size(path: str) -> int:
    return status.st_size if (status := _status(path)) else 0


def modified(path: str) -> float:
    """Return when a file was last changed, in seconds, or 0 if there is no such file."""
    return status.st_mtime if (status := _status(path)) else 0


def append_capped(path: str, line: bytes, limit: int) -> None:
    """Add a line, dropping the older half of the file once it passes `limit` bytes."""
    with open(path, "ab", opener=open_private) as file:
        file.write(line + b"\n")
        size = file.tell()
    if size > limit:
        replace(path, read(path)[-limit // 2 :].partition(b"\n")[2], durable=False)


def write_cached(path: str, value: Any) -> bool:
    """Keep plain data that only saves time. False if it cannot be written.

    Unlike JSON, marshal costs the hook no import.
    """
    content = marshal.dumps(value)
    try:
        replace(path, _checksum(content) + b"\n" + content, durable=False)
    except OSError:
        return False
    return True


def read_cached(path: str) -> Any:
    """Read a cached value, or None if it is missing, damaged, or from another Python."""
    try:
        checksum, _, content = read(path).partition(b"\n")
    except OSError:
        return None
    return marshal.loads(content) if checksum == _checksum(content) else None


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content, sys.hexversion)
