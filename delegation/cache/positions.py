"""How far each log has been read."""

import zlib

import msgspec

from delegation import __version__
from delegation.agents.listing import Listing, LogFile
from delegation.agents.position import Position
from delegation.config import paths
from delegation.counting import COUNTING_VERSION
from delegation.system import files

_RESUMABLE = 300
_LARGE_BYTES = 8 << 20


def _reader() -> str:
    return f"{__version__}/{COUNTING_VERSION}"


def _key(path: str) -> int:
    """A log's path names its project and session, which may be forgotten while it is still there.

    Two paths with one key would only be read again, since a position also holds the inode.
    """
    name = path.encode("utf-8", "surrogatepass")
    return zlib.crc32(name) << 32 | zlib.adler32(name)


class Positions(msgspec.Struct):
    """Valid for one store, from the commit at which the rows they stand for were in it."""

    store: str = ""
    commit: int = 0
    reader: str = msgspec.field(default_factory=_reader)
    # The jobs folder, as it was when its runs were read.
    jobs: tuple[int, ...] = ()
    # By folder of logs. One that is not read today keeps its own: another shell may use it.
    roots: dict[int, dict[int, Position]] = {}

    def __len__(self) -> int:
        return sum(map(len, self.roots.values()))

    def of(self, listing: Listing) -> dict[str, Position]:
        """By path, for the listed logs that have one."""
        roots = {root["folder"]: self.roots.get(_key(root["folder"]), {}) for root in listing.roots}
        found = ((path, roots[log.root].get(_key(path))) for path, log in listing.logs.items())
        return {path: position for path, position in found if position}

    def put(self, log: LogFile, position: Position) -> None:
        self.roots.setdefault(_key(log.root), {})[_key(log.path)] = position

    def slim(self) -> None:
        """Readers' states are most of its size, and an old, small log is soon read again whole."""
        every = (position for root in self.roots.values() for position in root.values())
        resumable = sorted(
            (p for p in every if p.state and p.size < _LARGE_BYTES), key=lambda p: -p.modified_ns
        )
        for position in resumable[_RESUMABLE:]:
            position.state = b""

    def nameless(self, store: str) -> "Positions":
        """For a store that holds the same rows, less some that were forgotten.

        A reader's state has names in it, and a log with flaws is named in every answer.
        """
        roots = {
            root: {log: at.without_state() for log, at in logs.items() if not at.is_flawed}
            for root, logs in self.roots.items()
        }
        return Positions(store, self.commit, roots=roots)

    def drop_vanished(self, listing: Listing, known: dict[str, Position]) -> bool:
        """Keep only the `known` ones in the listed folders, and say whether there were others."""
        listed = {_key(root["folder"]) for root in listing.roots} & self.roots.keys()
        if sum(len(self.roots[root]) for root in listed) == len(known):
            return False
        for root in listed:
            del self.roots[root]
        for path, position in known.items():
            self.put(listing.logs[path], position)
        return True


def load() -> Positions:
    try:
        content = files.read_cached(paths.cache("positions")) or b""
        positions = msgspec.msgpack.decode(content, type=Positions)
    except msgspec.DecodeError:
        return Positions()
    return positions if positions.reader == _reader() else Positions()


def save(positions: Positions) -> bool:
    positions.slim()
    return files.write_cached(paths.cache("positions"), msgspec.msgpack.encode(positions))
