"""Remove history for good."""

from __future__ import annotations

import hashlib
import time
from typing import TYPE_CHECKING

from delegation.cache import clearing
from delegation.gate import log as gate_log
from delegation.history import tombstones

if TYPE_CHECKING:
    from delegation.history.store import Store


def forget(store: Store, starts: int, ends: int, folders: list[str] | None) -> None:
    """Remove a span of time, in these folders or in all."""
    if folders == []:
        return
    # What is written from now on counts again.
    ends = min(ends, int(time.time() * 1000))
    digests = folders and [hashlib.md5(folder.encode()).hexdigest() for folder in folders]
    with store.held_again():
        calls = store.rows(
            "SELECT DISTINCT md5(call_id) FROM attempts JOIN contexts USING (context)"
            " WHERE ts >= $1 AND ts < $2 AND coalesce(list_contains($3::VARCHAR[], cwd), true)",
            [starts, ends, folders],
        )
        # The tombstone goes first: if the copy is cut short, asking again finishes the job.
        tombstones.add(tombstones.Tombstone(starts, ends, digests, [call for (call,) in calls]))
        store.rewrite()

    def is_forgotten(event: gate_log.Event) -> bool:
        inside = folders is None or event["cwd"] in folders
        return inside and starts <= event["at"] * 1000 < ends

    gate_log.drop(is_forgotten)
    clearing.clear()
