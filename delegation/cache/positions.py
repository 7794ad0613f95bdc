"""How far each log has been read."""

import msgspec
import stringzilla

from delegation import __version__
from delegation.agents.listing import Listing, LogFile
from delegation.agents.position import Position
from delegation.config import paths
from delegation.counting import COUNTING_VERSION
from delegation.system import files

# Raise it when the fields of a reader's state change.
_STATE_VERSION = 2
_RESUMABLE = 300
_LARGE_BYTES = 8 << 20


def _reader() -> str:
    # StringZilla's hash, which makes the keys, differs between its versions.
    return f"{__version__}/{COUNTING_VERSION}/{_STATE_VERSION}/{stringzilla.__version__}"


def _key(path: str) -> int:
    """Hash a log's path, since that names a project and a session that may be forgotten.

    Two paths with one key would only be read again, since a mark also covers the inode.
    """
    key: int = stringzilla.hash(path.encode("utf-8", "surrogatepass"))
    return key


def _mark(log: LogFile) -> int:
    return hash(log.signature)


class LogChanges(msgspec.Struct):
    """How the listed logs stand against their last reads."""

    # In the order of the listing, and with those that were never read.
    changed: list[LogFile] = []
    never_read: set[str] = set()
    positions: dict[str, Position] = {}


class _Folder(msgspec.Struct):
    # Of every log, as it was at its last read. Most need no more, and numbers are quick to load.
    marks: dict[int, int] = {}
    # Of those that can be read on from where they were left, or have a flaw to report.
    positions: dict[int, Position] = {}

    def only(self, keys: set[int]) -> _Folder:
        marks = {key: mark for key, mark in self.marks.items() if key in keys}
        return _Folder(marks, {key: at for key, at in self.positions.items() if key in keys})


class Positions(msgspec.Struct):
    """The read positions of all logs, valid for one store from the given commit on."""

    store: str = ""
    commit: int = 0
    reader: str = msgspec.field(default_factory=_reader)
    # The jobs folder, as it was when its runs were read.
    jobs: tuple[int, ...] = ()
    # A folder of logs that is not read today keeps its own: another shell may use it.
    folders: dict[int, _Folder] = {}

    def __len__(self) -> int:
        return sum(len(folder.marks) for folder in self.folders.values())

    def _folder(self, root: str) -> _Folder:
        return self.folders.setdefault(_key(root), _Folder())

    def _listed(self, listing: Listing) -> dict[str, _Folder]:
        return {root["folder"]: self._folder(root["folder"]) for root in listing.roots}

    def of(self, listing: Listing) -> LogChanges:
        known, folders = LogChanges(), self._listed(listing)
        for path, log in listing.logs.items():
            folder, key = folders[log.root], _key(path)
            if folder.marks.get(key) != _mark(log):
                known.changed.append(log)
                if key not in folder.marks:
                    known.never_read.add(path)
            if key in folder.positions:
                known.positions[path] = folder.positions[key]
        return known

    def put(self, log: LogFile, position: Position) -> None:
        folder, key = self._folder(log.root), _key(log.path)
        folder.marks[key], folder.positions[key] = _mark(log), position

    def slim(self) -> None:
        """Drop the readers' states of old, small logs, which are soon read again whole."""
        every = (at for folder in self.folders.values() for at in folder.positions.values())
        resumable = sorted(
            (at for at in every if at.state and at.size < _LARGE_BYTES),
            key=lambda at: -at.modified_ns,
        )
        for position in resumable[_RESUMABLE:]:
            position.state = b""
        for folder in self.folders.values():
            held = folder.positions.items()
            folder.positions = {key: at for key, at in held if at.state or at.is_flawed}

    def nameless(self, store: str) -> Positions:
        """Return the positions for a store that holds the same rows, less some forgotten ones.

        Readers' states and logs with flaws are left out, since they have names in them.
        """
        folders = {}
        for root, folder in self.folders.items():
            flawed = {key for key, at in folder.positions.items() if at.is_flawed}
            folders[root] = _Folder(folder.only(folder.marks.keys() - flawed).marks)
        return Positions(store, self.commit, folders=folders)

    def drop_vanished(self, listing: Listing, known: LogChanges) -> bool:
        """Drop the logs that have left the listed folders, and say whether there were any."""
        folders = self._listed(listing)
        still_there = len(listing.logs) - len(known.never_read)
        if sum(len(folder.marks) for folder in folders.values()) == still_there:
            return False
        for root, folder in folders.items():
            keys = {_key(path) for path, log in listing.logs.items() if log.root == root}
            self.folders[_key(root)] = folder.only(keys)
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
