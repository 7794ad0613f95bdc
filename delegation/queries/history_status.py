"""How the history is kept: what it holds, its copies, and any recovery from damage."""

from datetime import date

from msgspec import Struct

from delegation.history import location, schema
from delegation.history.commit_marker import CommitMarker
from delegation.queries import calls
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection
from delegation.queries.window import Window, Zone
from delegation.system import files


class Copy(Struct):
    path: str
    bytes: int
    # `backup`, `older format` or `damaged`.
    kind: str
    time: str


class HistoryStatus(Struct):
    path: str
    bytes: int
    format: int
    since: date | None
    until: date | None
    lines: int
    calls: int
    sessions: int
    # Whether the backup, with its journal, holds all that the history does.
    backed_up: bool
    backups: list[Copy]
    recovery: str | None


def overview(ledger: Ledger, marker: CommitMarker) -> HistoryStatus:
    zone, store, path = Zone(ledger.settings["timezone"]), ledger.store, location.history()
    ((*span, sessions),) = store.rows("SELECT min(ts), max(ts), count(DISTINCT session) FROM lines")
    since, until = (zone.day_of(ts) if ts else None for ts in span)
    extent = calls.count_calls_and_lines(ledger, Selection(Window(None, None, zone)))
    kinds = {
        location.backup(): "backup",
        **dict.fromkeys(location.older_formats(), "older format"),
        **dict.fromkeys(location.damaged_copies(), "damaged"),
    }
    return HistoryStatus(
        path=path,
        bytes=files.size(path),
        format=schema.FORMAT_VERSION,
        since=since,
        until=until,
        lines=extent.lines,
        calls=extent.calls,
        sessions=sessions,
        backed_up=marker.is_copied(store.id, store.commit),
        backups=[
            Copy(copy, files.size(copy), kind, zone.timestamp(files.modified(copy)))
            for copy, kind in kinds.items()
            if files.signature(copy)
        ],
        recovery=marker.recovery.describe(zone.day_of) if marker.recovery else None,
    )
