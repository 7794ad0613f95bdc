"""Signs that a client writes in ways that we no longer count, or that its quota is spent."""

from typing import Any

from delegation.agents.collector import PATCH_IN_CODE, QUOTA
from delegation.queries.ledger import Ledger, attributed


def signs(ledger: Ledger, since: int) -> list[dict[str, Any]]:
    """Signs by agent, role, kind and tool.

    `silent_sessions` counts those that yielded no lines at all. `zeroes_side` is true if one of
    them came after its side's last counted line.
    """
    if not ledger.store.rows(f"FROM signs WHERE ts >= {since} LIMIT 1"):
        return []
    return ledger.store.records(f"""
        WITH latest AS (SELECT role, max(ts) AS last_line FROM lines GROUP BY ALL),
        marked AS (
            SELECT *, kind <> '{QUOTA}' AND session NOT IN (SELECT session FROM ledger) AS silent,
                   ts > coalesce(last_line, 0) AS after_last_line
            FROM ({attributed("signs")}) AS sign LEFT JOIN latest USING (role)
            WHERE ts >= {since} AND call_id NOT IN (SELECT call_id FROM calls)
            AND (needs = 0 OR EXISTS (FROM outcomes AS o WHERE o.agent = sign.agent
                AND o.call_id = sign.call_id AND o.level >= sign.needs)))
        SELECT agent, role, kind, tool, max(client_version) AS client_version,
               count(DISTINCT session) FILTER (silent) AS silent_sessions,
               bool_or(after_last_line) AS after_last_line,
               bool_or(silent AND after_last_line AND role <> 'independent') AS zeroes_side
        FROM marked WHERE silent OR kind <> '{PATCH_IN_CODE}' GROUP BY ALL ORDER BY ALL
    """)


def describe(sign: dict[str, Any]) -> str:
    client = f"{sign['agent']} {sign['client_version'][:20]}".strip()
    return f"{client} logs writes that yield no lines (format drift)"
