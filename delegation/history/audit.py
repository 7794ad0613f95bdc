"""Compare the history with rows that were read afresh."""

from typing import NamedTuple

from delegation.history import schema
from delegation.history.store import Packs, Store

# Those that a call's lines depend on.
TABLES = ("contexts", "typed", "outcomes")


class Audit(NamedTuple):
    calls: int
    wrong: int


def compare(store: Store, packs: Packs, skipped_logs: list[str]) -> Audit:
    """Count the fresh calls, and those that differ from the attached history."""
    store.stage(packs, list(TABLES))
    store.define("skipped", "log", [(log,) for log in skipped_logs])

    def writes(prefix: str) -> str:
        return schema.took_effect_sql(
            f"FROM {prefix}typed JOIN {prefix}contexts USING (context)", f"{prefix}outcomes"
        )

    # A result that has left the logs still counts, so the history may know of more effects.
    query = f"""
        WITH fresh AS (FROM ({writes("new_")}) WHERE log NOT IN (FROM skipped)),
             stored AS (FROM ({writes("")}) SEMI JOIN fresh USING (log, call_id))
        SELECT count(DISTINCT call_id), count(DISTINCT call_id) FILTER (
            fresh.took_effect IS NULL OR stored.took_effect IS NULL
            OR fresh.took_effect > stored.took_effect)
        FROM fresh FULL JOIN stored
            USING (log, call_id, digest, ts, from_event, part, channel, paths, added, removed)
    """
    return store.records(Audit, query)[0]
