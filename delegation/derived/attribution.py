"""Work out who is who, from all of the history."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.agents.adapter import MCP, Author
from delegation.agents.rows import OUR_DENIAL, OUR_FAULT
from delegation.counting.writes import DIFF
from delegation.derived import authors, handoff_candidates, origins
from delegation.derived.authors import AUTHOR, IS_UNKNOWN_TOOL, IS_UNREAD_AGENT, attributed
from delegation.derived.handoff_candidates import IS_HELPER
from delegation.derived.manifest import Attribution, LostCalls
from delegation.gate.roles import role_of
from delegation.history.changes import NEVER

if TYPE_CHECKING:
    from delegation.gate.roles import Rules
    from delegation.history.projects import Projects
    from delegation.history.store import Store


def define(store: Store, rules: Rules, projects: Projects) -> Attribution:
    _define_authors(store, rules, projects)
    return _define_others(store)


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


def _define_authors(store: Store, rules: Rules, projects: Projects) -> None:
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
               coalesce(starts, 0) AS starts, coalesce(ends, {NEVER}) AS ends
        FROM contexts LEFT JOIN periods USING (session, subagent)
    """)
    store.define("memory.origins", origins.COLUMNS, origins.Origins(store, rules, projects).rows())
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
        CREATE TABLE memory.authors AS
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


def _define_others(store: Store) -> Attribution:
    launches = f"(FROM ({handoff_candidates.LAUNCHES}) WHERE how <> '{MCP}')"
    store.db.execute(f"""
        CREATE TEMP TABLE watch AS {authors.supervised_periods(authors.supervisor_calls())};
        CREATE TABLE memory.uncounted_events AS FROM ({attributed("signs")}) AS sign
            WHERE kind NOT IN ('{OUR_FAULT}', '{OUR_DENIAL}')
            AND call_id NOT IN (SELECT call_id FROM typed SEMI JOIN signs USING (call_id))
            AND (needs = 0 OR EXISTS (FROM outcomes AS o WHERE o.agent = sign.agent
                AND o.call_id = sign.call_id AND o.level >= sign.needs));
        CREATE TABLE memory.agent_starts AS
            FROM ({attributed(launches, None)}) WHERE role = 'supervisor';
        CREATE TABLE memory.verdicts AS
            SELECT run, min(ts) AS ts, {origins.LAST_VERDICT} AS verdict,
                   coalesce(max(authors.project), max(folders.project), '') AS project,
                   coalesce(nullif(max(model), ''), max(agent), max(program)) AS model
            FROM runs LEFT JOIN folders USING (cwd)
            LEFT JOIN (FROM authors WHERE NOT subagent) AS authors USING (log)
            WHERE runs.verdict <> '' GROUP BY run
    """)
    ((models, has_faults, last_run, *times),) = store.rows(f"""
        SELECT (SELECT list(DISTINCT model) FROM authors), count_if(kind = '{OUR_FAULT}'),
               (SELECT max(ts) + {handoff_candidates.AFTER_COMMAND_MS} FROM runs), max(ts),
               (SELECT max(ts) FROM launches), (SELECT min(watched_from) FROM watch),
               greatest((SELECT max(ts) FROM uncounted_events WHERE {IS_UNKNOWN_TOOL}),
                        (SELECT max(ts) FROM agent_starts WHERE {IS_UNREAD_AGENT})) FROM signs
    """)
    last_sign, last_launch, first_supervised, last_uncounted = (
        -1 if t is None else t for t in times
    )
    lost = f"""
        SELECT log, tool, count(DISTINCT call_id), max(ts)
        FROM signs JOIN contexts USING (context) WHERE kind = '{OUR_FAULT}'
        GROUP BY ALL ORDER BY max(ts) DESC, log, tool
    """
    faults = store.records(LostCalls, lost) if has_faults else []
    latest = max(last_run or 0, last_sign, last_launch, first_supervised)
    settled = NEVER if first_supervised < 0 else latest + 1
    supervisors = store.rows("""
        SELECT agent, model, launch, originator, client_version FROM authors
        WHERE role = 'supervisor' AND NOT subagent AND model <> ''
        QUALIFY row_number() OVER (PARTITION BY agent ORDER BY log_started DESC, model) = 1
        ORDER BY log_started DESC
    """)
    return Attribution(
        models=models or [],
        faults=faults,
        last_sign=last_sign,
        last_launch=last_launch,
        last_uncounted=last_uncounted,
        last_uncounted_event=dict(
            store.rows("SELECT role, max(ts) FROM uncounted_events GROUP BY role")
        ),
        first_supervised=first_supervised,
        supervisors=supervisors,
        settled=settled,
    )
