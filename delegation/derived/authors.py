"""Who made each call, in which role, and whether a supervisor was there."""

from delegation import agents
from delegation.agents.rows import UNKNOWN_TOOL

# Among the `uncounted_events`, and among those `started`.
IS_UNKNOWN_TOOL = f"kind = '{UNKNOWN_TOOL}'"
IS_UNREAD_AGENT = f"program NOT IN {['', *agents.NAMES]}"
# A delegate's call is supervised for this long after any call of a supervisor's.
SUPERVISION_MS = 12 * 3_600_000
AUTHOR = "agent, model, subagent, launch, originator, main_model, inherited"


def attributed(table: str, watch: str | None = "watch", authors: str = "authors") -> str:
    """A query for rows that have a context and a time, with their author, role and project.

    Rows of which none is a delegate's need no `watch`, and are planned sooner without.
    """
    columns = "r.*, authors.* EXCLUDE (context, starts, ends)"
    rows = f"""{table} AS r JOIN {authors} AS authors ON r.context = authors.context
               AND r.ts >= starts AND r.ts < ends"""
    if not watch:
        return f"SELECT {columns} FROM {rows}"
    return f"""
        SELECT {columns} REPLACE (
            if(role = 'delegate' AND NOT {is_supervised("r.ts")}, 'unsupervised', role) AS role)
        FROM {rows} LEFT JOIN {watch} ON shift = r.ts // {SUPERVISION_MS}
    """


def supervised_periods(moments: str, keys: str = "") -> str:
    """A query for when supervisors were there, given a query for the times of their calls.

    Time is cut into shifts as long as a watch lasts. A shift is covered from its first call on,
    and from its start until the last call of the shift before runs out. So a join finds it.
    """
    return f"""
        SELECT {keys} ts // {SUPERVISION_MS} + later AS shift,
               min(ts) FILTER (later = 0) AS watched_from,
               max(ts + {SUPERVISION_MS}) FILTER (later = 1) AS watched_until
        FROM ({moments}), (SELECT unnest([0, 1]) AS later) GROUP BY ALL
    """


def is_supervised(ts: str) -> str:
    return f"coalesce({ts} >= watched_from OR {ts} <= watched_until, false)"


def supervisor_calls(since: int = 0, condition: str = "true") -> str:
    """A query for supervisors' calls, with all that bear on a call from that time on."""
    recent = f"ts >= {since - SUPERVISION_MS}"
    # Context 0 stands for supervisors that were forgotten.
    return f"""
        SELECT ts, model FROM activity JOIN authors USING (context)
        WHERE role = 'supervisor' AND ts >= starts AND ts < ends AND {recent} AND {condition}
        UNION ALL SELECT ts, '' FROM activity WHERE context = 0 AND {recent}
    """


def with_authors(rows: str) -> str:
    """The ledger's rows, with what it leaves out of how their sessions were started."""
    more = "context, starts, ends, launch, originator, parent, main_model, inherited"
    return f"""(FROM {rows} JOIN (SELECT {more} FROM authors) USING (context)
                WHERE ts >= starts AND ts < ends)"""
