"""Read a log of JSON lines from where the last read stopped."""

import json
import os
import re
import sys
import zlib
from collections.abc import Iterator
from compression import zstd
from io import BufferedIOBase, BufferedReader
from itertools import repeat
from typing import Any, ClassVar

import msgspec
from stringzilla import Str

from delegation.agents import lenient_json
from delegation.agents.collector import Collector, milliseconds
from delegation.agents.pending_calls import PendingCalls

MAX_LINE_BYTES = 64 << 20
MAX_EXPANSION = 1000
MIN_DECOMPRESSED_LIMIT = 256 << 20

_BLOCK_BYTES = 1 << 20
# The first block is parsed whole, for the header and the start time.
_FIRST_BLOCK_BYTES = 4 << 10
# Up to this size, one parse of the whole log is cheaper than two blocks.
_SMALL_LOG_BYTES = 32 << 10
_CHECKED_BYTES = 512
_BLANKS = re.compile(r"[\s\ufeff\0]*")
_UNPARSED = (ValueError, RecursionError, msgspec.DecodeError)


# Offsets in the lines to parse, and offsets of the keys under which results name their calls.
Marks = tuple[list[int], list[int]]


def offsets_of(text: Str, key: bytes) -> list[int]:
    found = []
    find = text.find
    at = find(key)
    while at >= 0:
        found.append(at)
        at = find(key, at + 1)
    return found


class LineReader(msgspec.Struct):
    """An agent's parser. Its fields are the state that is kept between reads."""

    # The struct that holds the few fields of a record that matter. The rest is never built.
    decoder: ClassVar[msgspec.json.Decoder[Any]]
    # The record types that can matter. Any other may have any shape.
    record_types: ClassVar[tuple[str, ...]]

    # Finds a call's id from where `marks` says that its result is. With no match, that is parsed.
    result_id: ClassVar[re.Pattern[bytes]]

    started: int = 0
    pending: PendingCalls = msgspec.field(default_factory=PendingCalls)

    def feed(self, row: Any, found: Collector) -> None:
        raise NotImplementedError

    def marks(self, text: Str, block: bytes) -> Marks | None:
        """Find the lines of a block that can matter, or return None to have every line parsed.

        Only keys and kinds are searched for, so their order and spacing cannot change the result.
        """
        return None

    def start_time(self, row: Any) -> int:
        return milliseconds(row.timestamp)

    @classmethod
    def read(cls, found: Collector) -> int:
        """Read on from the collector's position, update it, and return the bytes read."""
        position = found.position
        with open(found.path, "rb") as file:
            if found.path.endswith(".zst"):
                _Pass(cls(), found).read_compressed(file)
                return file.tell()
            head, tail = _edges(file, position.offset) if position.offset else (b"", b"")
            checked = len(head) + len(tail)
            if position.offset and zlib.crc32(head + tail) != position.checksum:
                position.offset, position.bad_lines, head, tail = 0, 0, b"", b""
            start = file.seek(position.offset)
            found.continued = start > 0
            reader = msgspec.msgpack.decode(position.state, type=cls) if start else cls()
            reading = _Pass(reader, found)
            reading.head, reading.tail = head, tail
            reading.read(file)
            reader.pending.trim()
            position.state = msgspec.msgpack.encode(reader)
            position.checksum = zlib.crc32(reading.head + reading.tail)
            return checked + file.tell() - start


def _edges(file: BufferedIOBase, offset: int) -> tuple[bytes, bytes]:
    """Return the first bytes of the file and the last before `offset`."""
    length = min(offset, _CHECKED_BYTES)
    file.seek(0)
    head = file.read(length)
    file.seek(offset - length)
    return head, file.read(length)


def _looks_sound(text: Str) -> bool:
    """Say whether every line starts and ends as a record does, so that none is a bad one."""
    inner_breaks = text.count(b"\n") - 1
    ends_are_sound = text.startswith(b"{") and text.endswith(b"}\n")
    return bool(ends_are_sound and text.count(b"}\n{") == inner_breaks)


class _Pass:
    """One run over the unread part of a log."""

    def __init__(self, reader: LineReader, found: Collector) -> None:
        self._reader = reader
        self._found = found
        self._position = found.position
        # Taken from the bytes that were parsed, so that a rewrite during the read shows later.
        self.head = self.tail = b""
        found.started = reader.started

    def read_compressed(self, file: BufferedIOBase) -> None:
        limit = max(MIN_DECOMPRESSED_LIMIT, MAX_EXPANSION * os.fstat(file.fileno()).st_size)
        try:
            self.read(zstd.ZstdFile(file), limit)
        except zstd.ZstdError, EOFError:
            self._position.problem = "is damaged or incomplete zstd data"
        self._position.offset = 0

    def read(self, file: BufferedIOBase, limit: int = sys.maxsize) -> None:
        position = self._position
        first = _BLOCK_BYTES if position.size <= _SMALL_LOG_BYTES else _FIRST_BLOCK_BYTES
        while block := file.read(_BLOCK_BYTES if position.offset else first):
            if position.offset == 0 and block[:2] in (b"\xff\xfe", b"\xfe\xff"):
                position.problem = "is UTF-16 text; convert it to UTF-8"
                return
            whole = block.rfind(b"\n") + 1
            self._parse(block, whole)
            if 0 < whole < len(block) and isinstance(file, BufferedReader):
                # Reading the cut line again with the next block is cheaper than joining it.
                file.seek(whole - len(block), os.SEEK_CUR)
            elif whole < len(block) and not self._finish_line(block[whole:], file, limit):
                break
            if position.offset > limit:
                break
        if position.offset > limit:
            position.problem = (
                f"expands to over {MAX_EXPANSION:,} times its size; the rest is skipped"
            )

    def _finish_line(self, start: bytes, file: BufferedIOBase, limit: int) -> bool:
        """Read the line that a block ended in. False if the file ends inside it."""
        pieces, size = [start], len(start)
        while not pieces[-1].endswith(b"\n") and (piece := file.readline(_BLOCK_BYTES)):
            pieces.append(piece)
            size += len(piece)
            if size > MAX_LINE_BYTES:
                for skipped in pieces[:-1]:
                    self._advance(skipped)
                del pieces[:-1]
                if self._position.offset > limit:
                    return False
        line = b"".join(pieces)
        del pieces
        if size > MAX_LINE_BYTES:
            self._position.bad_lines += 1
            self._advance(line)
        elif line.endswith(b"\n"):
            self._parse(line, len(line))
        else:
            # The writer may be halfway through it, so only what parses is taken.
            rows, parsed = self._salvage(line)
            self._feed(rows)
            self._advance(line[:parsed])
        return line.endswith(b"\n")

    def _parse(self, block: bytes, end: int) -> None:
        """Take the block's whole lines, which stop at `end`."""
        lines, text = memoryview(block)[:end], Str(block)[:end]
        skims = end > _FIRST_BLOCK_BYTES and self._reader.started and _looks_sound(text)
        marks = self._reader.marks(text, block) if skims else None
        if marks is None:
            self._feed(self._decode(lines))
        else:
            self._skim(block, text, *marks)
        self._advance(lines)

    def _skim(self, block: bytes, text: Str, marks: list[int], results: list[int]) -> None:
        """Feed the marked lines and the results that matter. Most of a scan is spent in here."""
        reader, found, view = self._reader, self._found, memoryview(block)
        find, rfind, name_at = text.find, text.rfind, reader.result_id.match
        # By the end of each line: the call that it answers, or None if it must be parsed anyway.
        lines: dict[int, str | None] = dict.fromkeys(map(find, repeat(b"\n"), marks))
        for at in results:
            end, named = find(b"\n", at), name_at(block, at)
            lines[end] = named[1].decode() if named and end not in lines else None
        decode, feed, passes_over = reader.decoder.decode, reader.feed, reader.pending.passes_over
        for end in sorted(lines):
            if (answered := lines[end]) and passes_over(answered):
                continue
            line = view[rfind(b"\n", 0, end) + 1 : end + 1]
            try:
                row = decode(line)
            except _UNPARSED:
                self._feed(self._decode(line))
                continue
            try:
                feed(row, found)
            except Exception as error:
                found.contain(error)

    def _decode(self, lines: memoryview) -> list[Any]:
        try:
            return self._reader.decoder.decode_lines(lines)
        except _UNPARSED:
            return [row for line in bytes(lines).split(b"\n") for row in self._parse_line(line)]

    def _parse_line(self, line: bytes) -> Iterator[Any]:
        try:
            yield from self._reader.decoder.decode_lines(line)
        except _UNPARSED:
            rows, parsed = self._salvage(line)
            self._position.bad_lines += parsed < len(line)
            yield from rows

    def _salvage(self, line: bytes) -> tuple[list[Any], int]:
        """Parse what the strict decoder refused. Returns the rows and the bytes that they took."""
        text = line.decode(errors="surrogateescape")
        rows, at = [], 0
        while (blanks := _BLANKS.match(text, at)) and (at := blanks.end()) < len(text):
            try:
                clean, end = lenient_json.repair(text, at)
            except ValueError:
                break
            if not clean.startswith(b"{"):
                break
            try:
                rows.append(self._reader.decoder.decode(clean))
            except _UNPARSED:
                kind = json.loads(clean).get("type")
                matters = not isinstance(kind, str) or kind in self._reader.record_types
                self._position.bad_lines += matters
            at = end
        return rows, len(line) - len(text[at:].encode(errors="surrogateescape"))

    def _feed(self, rows: list[Any]) -> None:
        reader, found = self._reader, self._found
        if rows and not reader.started:
            reader.started = next(filter(None, map(reader.start_time, rows)), 0)
            found.started = reader.started or self._position.modified_ns // 1_000_000
        found.each(reader.feed, rows, found)

    def _advance(self, taken: bytes | memoryview) -> None:
        self._position.offset += len(taken)
        self.head += taken[: _CHECKED_BYTES - len(self.head)]
        self.tail = (self.tail + taken[-_CHECKED_BYTES:])[-_CHECKED_BYTES:]
