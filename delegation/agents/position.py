"""How far one log has been read."""

import msgspec

from delegation.agents.listing import DATABASE, LogFile


class Position(msgspec.Struct, array_like=True, gc=False):
    # The file as it was listed for that read.
    size: int
    modified_ns: int
    inode: int
    offset: int = 0
    # Of the first bytes and those just before the offset.
    checksum: int = 0
    bad_lines: int = 0
    # Why the log could not be read whole, if the cause is in its content.
    problem: str = ""
    # The reader's own state: ids and counts, never text.
    state: bytes = b""

    @classmethod
    def start_of(cls, log: LogFile) -> Position:
        size, modified_ns, _, inode = log.signature
        return cls(size, modified_ns, inode)

    @property
    def is_flawed(self) -> bool:
        return bool(self.bad_lines or self.problem)

    def without_state(self) -> Position:
        """Return a position that keeps no names. If its log grows, that is read from its start."""
        return msgspec.structs.replace(self, offset=0, bad_lines=0, state=b"")

    def resumed(self, log: LogFile) -> Position:
        """Return where to read a changed log: from here if it only grew, else from its start."""
        # A database keeps its own place, whatever its size does.
        grew = (log.size > self.size and self.state) or log.path.endswith(DATABASE)
        start = self.start_of(log)
        if not grew or self.inode != start.inode or self.problem:
            return start
        return msgspec.structs.replace(self, size=log.size, modified_ns=log.modified_ns)
