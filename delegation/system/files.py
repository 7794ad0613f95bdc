"""Private files, replaced atomically. Cache files carry a checksum and may fail to be written."""

from __future__ import annotations

import os
import zlib

from delegation.config import paths
from delegation.hook import quickjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def make_folder(folder: str) -> None:
    if folder and not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        if parent != folder:
            make_folder(parent)
        os.makedirs(folder, 0o700, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open`, and a way to get a descriptor."""
    make_folder(os.path.dirname(path))
    return os.open(path, flags | getattr(os, "O_BINARY", 0), 0o600)


def replace(path: str, content: bytes, durable: bool = True) -> None:
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb", opener=open_private) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        remove(draft)


def read(path: str) -> bytes:
    """The file's content, or nothing if there is no such file."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def remove(path: str) -> None:
    try:
        os.remove(path)
    except (FileNotFoundError, NotADirectoryError):
        pass


def signature(path: str) -> list[int]:
    """Changes whenever the file does. Empty if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def append_capped(path: str, line: bytes, limit: int) -> None:
    """Add a line, dropping the older half of the file once it passes `limit` bytes."""
    with open(path, "ab", opener=open_private) as file:
        file.write(line + b"\n")
        size = file.tell()
    if size > limit:
        replace(path, read(path)[-limit // 2 :].partition(b"\n")[2], durable=False)


def write_cache(name: str, content: bytes) -> None:
    try:
        replace(paths.cache(name), b"%08x\n" % zlib.crc32(content) + content, durable=False)
    except OSError:
        pass


def read_cache(name: str) -> bytes:
    """The content, or nothing if it is missing or damaged in any way."""
    try:
        checksum, _, content = read(paths.cache(name)).partition(b"\n")
    except OSError:
        return b""
    return content if checksum == b"%08x" % zlib.crc32(content) else b""


def read_cached_json(name: str) -> Any:
    content = read_cache(name)
    return quickjson.loads(content) if content else None
