"""How far each log has been read."""

import msgspec

from delegation import __version__
from delegation.agents.position import Position
from delegation.config import paths
from delegation.counting import COUNTING_VERSION
from delegation.system import files


def _reader() -> str:
    return f"{__version__}/{COUNTING_VERSION}"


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
        content = files.read_cached(paths.cache("positions")) or b""
        positions = msgspec.msgpack.decode(content, type=Positions)
    except msgspec.DecodeError:
        return Positions()
    return positions if positions.reader == _reader() else Positions()


def save(positions: Positions) -> bool:
    return files.write_cached(paths.cache("positions"), msgspec.msgpack.encode(positions))
