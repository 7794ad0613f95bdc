"""What the history was when it was last written, kept outside it.

DuckDB takes a write-ahead log that was cut short for a shorter one, and an older file for the
present one. Only this shows that commits are missing.
"""

from collections.abc import Callable
from datetime import date

import msgspec

from delegation.config import paths
from delegation.history import location
from delegation.history.lock import history_lock
from delegation.history.schema import stable_store_id
from delegation.system import files

_DAY_MS = 86_400_000


class Recovery(msgspec.Struct):
    """A recovery from damage, kept until the user has seen it. Times are in milliseconds."""

    at: int
    # None if nothing was lost, and 0 if any day may be short.
    short_since: int | None = None

    def describe(self, day_of: Callable[[int], date]) -> str:
        damage = f"the history was found damaged on {day_of(self.at)}"
        if self.short_since is None:
            return f"{damage}, and was recovered in full"
        is_known = self.short_since > _DAY_MS
        days = f"the days from {day_of(self.short_since)} on" if is_known else "any day up to then"
        return f"{damage}, and {days} may be short if the logs are gone"


class CommitMarker(msgspec.Struct):
    store: str = ""
    commit: int = 0
    # In seconds.
    backup_at: float = 0
    # As `signature` gave it when the backup and the journal last held every commit.
    copies: list[int] = []
    # The time of the earliest write that is not in the backup itself.
    oldest: int | None = None
    recovery: Recovery | None = None

    def is_reached_by(self, store: str, commit: int) -> bool:
        """Say whether that history holds every commit that was marked."""
        return stable_store_id(store) == stable_store_id(self.store) and commit >= self.commit

    def is_copied(self, store: str, commit: int) -> bool:
        return (store, commit, signature()) == (self.store, self.commit, self.copies)

    def save(self, durable: bool = False) -> None:
        files.replace(paths.history_state(), msgspec.json.encode(self), durable)


def signature() -> list[int]:
    return [*files.signature(location.backup())[:2], files.size(location.journal())]


def load() -> CommitMarker:
    """Read the marker. With none, the history and its backup are compared instead."""
    try:
        return msgspec.json.decode(files.read(paths.history_state()), type=CommitMarker)
    except msgspec.DecodeError, UnicodeDecodeError:
        return CommitMarker()


def note_seen() -> None:
    """Record that the user has been told of the recovery."""
    with history_lock():
        msgspec.structs.replace(load(), recovery=None).save()
