"""How much of each agent's quota is used."""

from msgspec import Struct

from delegation.queries.ledger import Ledger


class Reading(Struct):
    agent: str
    window_minutes: int
    used_percent: float
    # In milliseconds.
    at: int
    resets: int


def current(ledger: Ledger, now: int) -> list[Reading]:
    """The latest word on each limit that has not been reset since. The history must be held."""
    # A fork repeats old readings at a later time, but with their old resets.
    query = """
        SELECT agent, window_minutes, used_percent, ts, resets
        FROM quotas JOIN contexts USING (context)
        QUALIFY row_number() OVER (PARTITION BY agent, window_minutes
            ORDER BY resets // 600000 DESC, ts DESC, used_percent DESC) = 1
        ORDER BY agent, window_minutes
    """
    readings = ledger.store.records(Reading, query)
    # A bare refusal says less than a limit that is full, or than any later reading.
    return [
        reading
        for reading in readings
        if reading.resets > now
        and not any(
            other.agent == reading.agent
            and other.window_minutes > reading.window_minutes == 0
            and (other.used_percent >= 100 or other.at > reading.at)
            for other in readings
        )
    ]
