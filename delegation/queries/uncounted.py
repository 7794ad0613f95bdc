"""Work that the logs show, and that is not in the rate."""

from msgspec import Struct

from delegation import agents
from delegation.agents.adapter import TERMINAL
from delegation.agents.rows import UNKNOWN_TOOL
from delegation.derived.authors import with_launch_details_sql
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection

TOOL, AGENT = "tool", "agent"


class Uncounted(Struct):
    """Calls of a tool that may write, or hand-offs to an agent whose logs are not read."""

    kind: str
    name: str
    calls: int


class IndependentWork(Struct):
    """Independent work that a supervisor may really have driven."""

    agent: str
    originator: str
    lines: int
    through_terminal: bool


def tools_and_agents(ledger: Ledger, selection: Selection) -> list[Uncounted]:
    query = f"""
        SELECT '{TOOL}', tool, count(DISTINCT (call_id, ts)) FROM uncounted_events
        WHERE kind = '{UNKNOWN_TOOL}' AND {selection.sql()} GROUP BY ALL
        UNION ALL SELECT '{AGENT}', program, count(*) FROM agent_starts
        WHERE program NOT IN {["", *agents.NAMES]} AND {selection.sql()}
        GROUP BY ALL ORDER BY 1, 3 DESC, 2
    """
    return ledger.store.records(Uncounted, query)


def without_logs(ledger: Ledger, selection: Selection) -> list[Uncounted]:
    """List the readable agents whose commands succeeded and of which no session is found."""
    query = f"""
        SELECT '{AGENT}', program, count(*) FROM agent_starts
        WHERE program IN {list(agents.NAMES)} AND how <> '{TERMINAL}' AND reached > 0
            AND {selection.sql()} GROUP BY ALL
        HAVING program NOT IN (SELECT agent FROM origins WHERE supervisor <> '')
            AND program NOT IN (
                SELECT agent FROM lines WHERE role <> 'supervisor' AND {selection.sql()})
        ORDER BY ALL
    """
    return ledger.store.records(Uncounted, query)


def independent(ledger: Ledger, selection: Selection) -> list[IndependentWork]:
    driven = f"""agent IN (SELECT program FROM agent_starts
                               WHERE how = '{TERMINAL}' AND {selection.sql()})"""
    query = f"""
        SELECT agent, originator, sum(lines)::BIGINT AS total, {driven}
        FROM {with_launch_details_sql("lines")}
        WHERE role = 'independent' AND {selection.sql()} GROUP BY agent, originator
        ORDER BY total DESC, agent, originator
    """
    return ledger.store.records(IndependentWork, query)
