"""How much of each agent's quota is used."""

import time

from delegation.cache.snapshot import Quota
from delegation.derived.manifest import QuotaReading
from delegation.history.store import Store

# A bare refusal lasts no longer, so no older reading that has been reset bears on one.
_REFUSAL_SECONDS = 6 * 3600


def latest(store: Store) -> list[QuotaReading]:
    """Return the latest reading of each limit."""
    recent = (int(time.time()) - _REFUSAL_SECONDS) * 1000
    # A fork repeats old readings at a later time, but with their old resets.
    return store.rows(f"""
        SELECT agent, window_minutes, used_percent, ts / 1000, resets / 1000
        FROM quotas JOIN contexts USING (context) WHERE resets > {recent} OR ts > {recent}
        QUALIFY row_number() OVER (PARTITION BY agent, window_minutes
            ORDER BY resets // 600000 DESC, ts DESC, used_percent DESC) = 1
        ORDER BY agent, window_minutes
    """)


def current(rows: list[QuotaReading]) -> list[Quota]:
    """Return the readings whose limits have not been reset since."""
    now = int(time.time())
    readings: list[Quota] = [
        {
            "agent": agent,
            "window_minutes": minutes,
            "used_percent": used,
            "at": at,
            "resets": resets,
        }
        for agent, minutes, used, at, resets in rows
    ]
    return [r for r in readings if r["resets"] > now and not _is_outdone(r, readings)]


def _is_outdone(reading: Quota, others: list[Quota]) -> bool:
    """Say whether a reading is a bare refusal beside a full limit or a later reading."""
    return not reading["window_minutes"] and any(
        other["used_percent"] >= 100 or other["at"] > reading["at"]
        for other in others
        if other["agent"] == reading["agent"] and other["window_minutes"]
    )
