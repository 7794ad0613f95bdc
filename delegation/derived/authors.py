"""SQL that gives a row its author and role, and says whether a supervisor was there."""

# A delegate's call is supervised for this long after any call of a supervisor's.
SUPERVISION_MS = 12 * 3_600_000
# The columns that decide a role.
AUTHOR = "agent, model, subagent, launch, originator, main_model, inherited"


def attribution_sql(rows: str, periods: str) -> str:
    """Return a query for rows that have a context and a time, with their author, role and project.

    `periods` is a table of `supervised_periods`. A delegate's row outside them is `unsupervised`.
    """
    return f"""
        SELECT r.*, authors.* EXCLUDE (context, starts, ends) REPLACE (
            if(role = 'delegate' AND NOT {is_supervised_sql("r.ts")}, 'unsupervised', role) AS role)
        FROM {rows} AS r
        JOIN authors ON r.context = authors.context AND r.ts >= starts AND r.ts < ends
        LEFT JOIN {periods} ON shift = r.ts // {SUPERVISION_MS}
    """


def supervised_periods_sql(calls: str, keys: str = "") -> str:
    """Return a query for when supervisors were there, given one for the times of their calls.

    Time is cut into shifts as long as supervision lasts. A shift is covered from its first call
    on, and from its start until the last call of the shift before runs out. So a join finds it.
    """
    return f"""
        SELECT {keys} ts // {SUPERVISION_MS} + later AS shift,
               min(ts) FILTER (later = 0) AS supervised_from,
               max(ts + {SUPERVISION_MS}) FILTER (later = 1) AS supervised_until
        FROM ({calls}), (SELECT unnest([0, 1]) AS later) GROUP BY ALL
    """


def is_supervised_sql(ts: str) -> str:
    """Return the condition that a time is covered by the shift that it was joined to."""
    return f"coalesce({ts} >= supervised_from OR {ts} <= supervised_until, false)"


def supervisor_calls_sql(since: int = 0, condition: str = "true") -> str:
    """Return a query for supervisors' calls, with all that bear on a call from that time on."""
    recent = f"ts >= {since - SUPERVISION_MS}"
    # Context 0 stands for supervisors that were forgotten.
    return f"""
        SELECT ts, model FROM activity JOIN authors USING (context)
        WHERE role = 'supervisor' AND ts >= starts AND ts < ends AND {recent} AND {condition}
        UNION ALL SELECT ts, '' FROM activity WHERE context = 0 AND {recent}
    """


def with_launch_details_sql(rows: str) -> str:
    """Return the ledger's rows, with what it leaves out of how their sessions were started."""
    more = "context, starts, ends, launch, originator, parent, main_model, inherited"
    return f"""(FROM {rows} JOIN (SELECT {more} FROM authors) USING (context)
                WHERE ts >= starts AND ts < ends)"""
