"""How far each log has been read."""

import msgspec

from delegation import __version__
from delegation.counting import COUNTING_VERSION
from delegation.system import files


def _reader() -> str:
    return f"{__version__}/{COUNTING_VERSION}"


class Position(msgspec.Struct, array_like=True, gc=False):
    signature: tuple[int, int, int, int]
    offset: int = 0
    # Of the first bytes and those just before the offset.
    checksum: int = 0
    bad_lines: int = 0
    # Why the log could not be read whole, if the cause is in its content.
    problem: str = ""
    # The reader's own state: ids and counts, never text.
    state: bytes = b""


class Positions(msgspec.Struct):
    """Valid for one store, from the commit at which the rows they stand for were in it."""

    store: str = ""
    commit: int = 0
    reader: str = msgspec.field(default_factory=_reader)
    # Whether these reads also counted tokens.
    tokens: bool = False
    logs: dict[bytes, Position] = {}


def load() -> Positions:
    try:
        positions = msgspec.msgpack.decode(files.read_cache("positions"), type=Positions)
    except msgspec.DecodeError:
        return Positions()
    return positions if positions.reader == _reader() else Positions()


def save(positions: Positions) -> None:
    files.write_cache("positions", msgspec.msgpack.encode(positions))
