"""Who made each call, in which role, and whether a supervisor was there."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.agents.adapter import Author
from delegation.counting.writes import DIFF
from delegation.gate.roles import role_of
from delegation.queries import origins
from delegation.queries.leads import IS_HELPER

if TYPE_CHECKING:
    from delegation.gate.roles import Rules
    from delegation.history.projects import Projects
    from delegation.history.store import Store

# A delegate's call is supervised for this long after any call of a supervisor's.
WATCH_MS = 12 * 3_600_000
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
            if(role = 'delegate' AND NOT {is_watched("r.ts")}, 'unsupervised', role) AS role)
        FROM {rows} LEFT JOIN {watch} ON shift = r.ts // {WATCH_MS}
    """


def watch(moments: str, keys: str = "") -> str:
    """A query for when supervisors were there, given a query for the times of their calls.

    Time is cut into shifts as long as a watch lasts. A shift is covered from its first call on,
    and from its start until the last call of the shift before runs out. So a join finds it.
    """
    return f"""
        SELECT {keys} ts // {WATCH_MS} + later AS shift, min(ts) FILTER (later = 0) AS watched_from,
               max(ts + {WATCH_MS}) FILTER (later = 1) AS watched_until
        FROM ({moments}), (SELECT unnest([0, 1]) AS later) GROUP BY ALL
    """


def is_watched(ts: str) -> str:
    return f"coalesce({ts} >= watched_from OR {ts} <= watched_until, false)"


def moments(since: int = 0, condition: str = "true") -> str:
    """A query for supervisors' calls, with all that bear on a call from that time on."""
    recent = f"ts >= {since - WATCH_MS}"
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


def _lineages(store: Store) -> list[tuple[str, str]]:
    """Each session that was forked or spawned, with its first ancestor."""
    query = """SELECT DISTINCT session, coalesce(nullif(forked_from, ''), parent) AS origin
               FROM contexts WHERE origin <> '' ORDER BY ALL"""
    links, lineages = dict(store.rows(query)), []
    for session, ancestor in links.items():
        for _ in range(origins.MAX_ANCESTORS):
            ancestor = links.get(ancestor, ancestor)
        lineages.append((session, ancestor))
    return lineages


def define(store: Store, rules: Rules, projects: Projects) -> None:
    """`authors` has a row per context, and for a subagent one per model of its main thread."""
    store.db.execute(f"""
        CREATE TEMP TABLE spans AS
        WITH changes AS (
            SELECT session, ts, max(model) AS main_model FROM main_models
            WHERE session IN (SELECT session FROM contexts WHERE subagent) GROUP BY ALL),
        periods AS (
            SELECT session, true AS subagent, main_model, ts AS starts,
                   lead(ts) OVER (PARTITION BY session ORDER BY ts) AS ends
            FROM (FROM changes UNION ALL SELECT DISTINCT session, 0, '' FROM changes))
        SELECT contexts.* EXCLUDE (forked_from), coalesce(main_model, '') AS main_model,
               coalesce(starts, 0) AS starts, coalesce(ends, {1 << 62}) AS ends
        FROM contexts LEFT JOIN periods USING (session, subagent)
    """)
    store.define("origins", origins.COLUMNS, origins.Origins(store, rules, projects).rows())
    traced = """
        SELECT spans.*, coalesce(inherited, '') AS inherited, supervisor, handoff,
               coalesce(verdict, '') AS verdict, coalesce(supervisor_model, '') AS supervisor_model
        FROM spans LEFT JOIN origins USING (agent, session)
    """
    roles = [
        (*author, inherited, role_of(Author(*author), rules, inherited))
        for *author, inherited in store.rows(f"SELECT DISTINCT {AUTHOR} FROM ({traced})")
    ]
    store.define("roles", AUTHOR.replace("subagent", "subagent BOOLEAN") + ", role", roles)
    store.define("folders", "cwd, project", [(cwd, projects.name(cwd)) for cwd in projects.roots])
    store.define("lineages", "session, lineage", _lineages(store))
    # A subagent that shares its session's id is told from the main thread by its log.
    thread = f"if({IS_HELPER}, session || '/' || parse_filename(log, true), session)"
    is_cheap_helper = f"{IS_HELPER} AND role = 'delegate' AND main_role IS DISTINCT FROM 'delegate'"
    store.db.execute(f"""
        CREATE TEMP TABLE authors AS
        WITH judged AS (FROM ({traced}) JOIN roles USING ({AUTHOR}) JOIN folders USING (cwd))
        SELECT * EXCLUDE (main_role) REPLACE (
                   CASE WHEN role = 'supervisor' OR ({is_cheap_helper}) THEN session
                        WHEN role = 'delegate' THEN coalesce(supervisor, '')
                        ELSE '' END AS supervisor,
                   if({is_cheap_helper}, thread, coalesce(handoff, '')) AS handoff,
                   if({is_cheap_helper}, main_model, supervisor_model) AS supervisor_model,
                   coalesce(lineage, session) AS lineage),
               -- A run's diff stands in only for a log, and that may turn up later.
               launch = '{DIFF}'
                   AND cwd IN (SELECT cwd FROM spans WHERE launch <> '{DIFF}') AS has_a_log
        FROM (SELECT *, {thread} AS thread FROM judged) LEFT JOIN lineages USING (session)
        LEFT JOIN (SELECT agent, session, max(role) AS main_role FROM judged
                   WHERE NOT subagent AND model <> '' GROUP BY ALL) USING (agent, session);
        DROP TABLE spans
    """)
