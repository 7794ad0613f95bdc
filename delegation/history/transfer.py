"""Move the history to another machine."""

import os
from contextlib import closing

from delegation.errors import UsageError
from delegation.history import copies, location, rebuild
from delegation.history.lock import history_lock
from delegation.history.rewrite import explain_if_unwritable, rewritten_history


def save_as(path: str) -> None:
    if os.path.realpath(path) in location.every_file():
        raise UsageError(f"{path} is part of the history itself; choose another name")
    unwritten = explain_if_unwritable(f"{path} was not written")
    with history_lock(), closing(rebuild.gather().store) as store, unwritten:
        copies.write(store, path)


def restore(path: str) -> None:
    """Add what the file holds and the history lacks. What either has forgotten stays forgotten."""
    with rewritten_history() as store:
        other = copies.verify_file(os.path.realpath(path))
        if not other.is_sound:
            what = "is damaged" if other.version else "is damaged, or is not a delegation history"
            raise UsageError(f"{path} {what}; nothing was changed")
        store.take_from(other.path, other.version, set(other.tables) - {"forgotten"})
        unknown = [stone for stone in other.forgotten if stone not in store.tombstones]
        store.apply_tombstones(stone.for_another_machine() for stone in unknown)
