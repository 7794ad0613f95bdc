"""The latest record of some kind in a client's log, for what its hook payloads leave out."""

import os

from delegation.hook import quickjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_BYTES = 2 << 20


def first_record(path: str) -> object:
    try:
        with open(path, "rb") as log:
            return quickjson.loads(log.readline(_BYTES))
    except OSError, ValueError:
        return None


def latest_records(path: str, kind: str) -> Iterator[object]:
    """List the records of this type near the log's end, the last first."""
    try:
        with open(path, "rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _BYTES))
            tail = log.read()
    except OSError, ValueError:
        return
    end = len(tail)
    while (at := tail.rfind(b'"%s"' % kind.encode(), 0, end)) >= 0:
        end = tail.rfind(b"\n", 0, at) + 1
        try:
            record = quickjson.loads(tail[end:].partition(b"\n")[0])
        except ValueError:
            continue
        if field(record, "type") == kind:
            yield record


def field(record: object, *keys: str) -> object:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record
