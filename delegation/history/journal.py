"""Every commit since the backup, one on each line, so that the two together lose nothing."""

import zlib

import msgspec

from delegation.history import location
from delegation.history.store import Packs
from delegation.system import files

# Past this, a new backup costs less than keeping the journal does.
MAX_BYTES = 4 << 20


class _Entry(msgspec.Struct):
    commit: int
    packs: dict[str, list[msgspec.Raw]]


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content)


def append(commit: int, packs: Packs) -> bool:
    """Add a commit to the journal, or return False if there is no room for it."""
    size = sum(len(pack) for table in packs.values() for pack in table)
    if files.size(location.journal()) + size > MAX_BYTES:
        return False
    raw = {table: list(map(msgspec.Raw, rows)) for table, rows in packs.items()}
    content = msgspec.json.encode(_Entry(commit, raw))
    with open(location.journal(), "ab", opener=files.open_private) as file:
        file.write(_checksum(content) + b" " + content + b"\n")
    return True


def read() -> dict[int, Packs]:
    """Return the sound entries, by commit."""
    entries: dict[int, Packs] = {}
    for line in files.read(location.journal()).split(b"\n"):
        checksum, _, content = line.partition(b" ")
        if content and checksum == _checksum(content):
            entry = msgspec.json.decode(content, type=_Entry)
            entries[entry.commit] = {
                table: list(map(bytes, rows)) for table, rows in entry.packs.items()
            }
    return entries
