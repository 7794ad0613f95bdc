"""Signs that a client writes in ways that we no longer count."""

from typing import NamedTuple

from msgspec import Struct

from delegation.agents.rows import PATCH_IN_CODE
from delegation.queries.ledger import Ledger
from delegation.queries.rate import IN_RATE


class DriftSign(Struct):
    agent: str
    role: str
    kind: str
    tool: str
    client_version: str
    # Sessions that yielded no lines at all.
    silent_sessions: int
    # Whether a silent session came after its side's last counted line.
    zeroes_side: bool


class Versions(NamedTuple):
    agent: str
    latest: str
    seen: int


def signs(ledger: Ledger, since: int) -> list[DriftSign]:
    """List the signs of drift, by agent, role, kind and tool."""
    query = f"""
        WITH latest AS (SELECT role, max(ts) AS last_line FROM lines GROUP BY ALL),
        marked AS (
            SELECT *, session NOT IN (SELECT session FROM ledger) AS silent,
                   ts > coalesce(last_line, 0) AS after_last_line
            FROM uncounted_events LEFT JOIN latest USING (role) WHERE ts >= {since})
        SELECT agent, role, kind, tool, max(client_version) AS client_version,
               count(DISTINCT session) FILTER (silent) AS silent_sessions,
               bool_or(silent AND after_last_line AND {IN_RATE}) AS zeroes_side
        FROM marked WHERE silent OR kind <> '{PATCH_IN_CODE}' GROUP BY ALL ORDER BY ALL
    """
    return ledger.store.records(DriftSign, query)


def client_versions(ledger: Ledger) -> list[Versions]:
    query = """
        SELECT agent, arg_max(client_version, log_started), count(DISTINCT client_version)
        FROM authors WHERE client_version <> '' GROUP BY ALL ORDER BY ALL
    """
    return ledger.store.records(Versions, query)
