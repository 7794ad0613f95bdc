"""Keep a verified backup. The caller holds the history lock, and has let go of the file."""

import time

from delegation.history import commit_marker, copies, location, purge
from delegation.history.store import Store
from delegation.system import files

# The journal keeps it current in between. Copying is also what finds damage in rows seldom read.
_RENEWAL_SECONDS = 12 * 3600


def is_due(store: Store) -> bool:
    marker = commit_marker.load()
    is_recent = abs(time.time() - marker.backup_at) < _RENEWAL_SECONDS
    return not (is_recent and marker.is_copied(store.id, store.commit))


def renew() -> None:
    """Make a new backup. Raises DamageError if the history is damaged, and the old one stays."""
    contents = copies.duplicate(location.history(), location.backup())
    files.remove(location.journal())
    purge.remove(list(contents.forgotten))
    recovery = commit_marker.load().recovery
    now = commit_marker.CommitMarker(
        contents.store, contents.commit, time.time(), commit_marker.signature()
    )
    now.recovery = recovery
    now.save()
