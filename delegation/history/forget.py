"""Remove history for good."""

import time
from typing import NamedTuple

from delegation.history import schema, tombstones
from delegation.history.rewrite import rewritten_history
from delegation.history.store import Packs, Store
from delegation.history.tombstones import Tombstone

# How far ahead a clock may run without costing work that is done once it is put right.
_CLOCK_ERROR_MS = 2 * 86_400_000


class ForgetScope(NamedTuple):
    """A span of time, in these folders or in all."""

    starts: int
    ends: int
    folders: list[str] | None


def forget(named: ForgetScope, retained_roles: Packs) -> Tombstone:
    """Remove a span of history, and add the rows that keep all other lines' roles as they are."""
    with rewritten_history() as store:
        tombstone = _tombstone(store, named)
        if named.folders is None:
            store.db.execute(
                "DELETE FROM activity WHERE context = 0 AND ts >= $1 AND ts < $2", named[:2]
            )
        store.add(retained_roles)
        store.apply_tombstones([tombstone])
        calls = " UNION ".join(f"SELECT call_id FROM {t}" for t in ("typed", "signs", "launches"))
        store.db.execute(f"DELETE FROM outcomes WHERE call_id NOT IN ({calls})")
    return tombstone


def _tombstone(store: Store, named: ForgetScope) -> Tombstone:
    now, parameters = int(time.time() * 1000), list(named)
    inside = """JOIN contexts USING (context) WHERE ts >= $1 AND ts < $2
                AND coalesce(list_contains($3::VARCHAR[], cwd), true)"""
    calls = store.rows(
        f"""SELECT DISTINCT md5(if({schema.IS_NUMBERED}, {schema.FULL_ID}, call_id))
            FROM (SELECT context, ts, call_id, digest FROM ({schema.ATTEMPTS})
                  UNION ALL SELECT context, ts, call_id, digest FROM launches) {inside}
            ORDER BY ALL""",
        parameters,
    )
    moments = [f"SELECT context, ts FROM {table}" for table in tombstones.IN_A_CONTEXT]
    moments.append("SELECT context, log_started FROM contexts")
    query = f"SELECT md5(session), max(ts) + 1 FROM ({' UNION ALL '.join(moments)}) {inside}"
    sessions: dict[str, int] = dict(store.rows(f"{query} GROUP BY ALL ORDER BY ALL", parameters))
    ends = named.ends
    if ends > now:
        # What is written from now on counts again, and the clock may be wrong about now.
        ends = min(now - _CLOCK_ERROR_MS, max(sessions.values(), default=0))
    folders = None if named.folders is None else sorted(map(tombstones.digest, named.folders))
    until = min(named.ends, now + 1)
    return Tombstone(named.starts, ends, folders, [call for (call,) in calls], sessions, now, until)
