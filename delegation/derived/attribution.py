"""Work out who wrote in which role, from all of the history.

It defines these tables:

- `authors`: each context with its role, project, supervisor and hand-off.
- `origins`: each session that has its role from a hand-off or a parent.
- `verdicts`: each verified run.
- `uncounted_events`: signs of writing that gave no lines.
- `agent_starts`: the commands with which supervisors started other agents.
"""

from delegation.agents.adapter import MCP, AuthorTraits
from delegation.agents.rows import OUR_DENIAL, OUR_FAULT
from delegation.counting.writes import DIFF
from delegation.derived import authors, origins
from delegation.derived.authors import AUTHOR
from delegation.derived.cache_database import CacheDatabase
from delegation.derived.handoff_candidates import AFTER_COMMAND_MS, IS_HELPER, LAUNCHES
from delegation.derived.manifest import AttributionSummary, CacheManifest, LostCalls
from delegation.gate.roles import Rules, role_of
from delegation.history.changes import NEVER
from delegation.history.projects import FolderRoot, Projects
from delegation.history.store import Store

_TABLES = ("authors", "origins", "verdicts", "uncounted_events", "agent_starts")
# A new row in one of these can change a role.
_SOURCES = {
    "contexts",
    "main_models",
    "places",
    "launches",
    "runs",
    "kept_roles",
    "signs",
    "replaced",
}

# A row for each context, and for a subagent's one for each model that its main thread used.
_SPANS = f"""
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
"""
_SPANS_WITH_ORIGINS = """
    SELECT spans.*, coalesce(inherited, '') AS inherited, supervisor, handoff,
           coalesce(verdict, '') AS verdict, coalesce(supervisor_model, '') AS supervisor_model
    FROM spans LEFT JOIN origins USING (agent, session)
"""
# A subagent that shares its session's id is told from the main thread by its log.
_THREAD = f"if({IS_HELPER}, session || '/' || parse_filename(log, true), session)"
_IS_CHEAP_HELPER = f"{IS_HELPER} AND role = 'delegate' AND main_role IS DISTINCT FROM 'delegate'"
_AUTHORS = f"""
    WITH with_roles AS (
        SELECT *, {_THREAD} AS thread
        FROM ({_SPANS_WITH_ORIGINS}) JOIN roles USING ({AUTHOR}) JOIN folders USING (cwd)),
    main_threads AS (
        SELECT agent, session, max(role) AS main_role FROM with_roles
        WHERE NOT subagent AND model <> '' GROUP BY ALL)
    SELECT * EXCLUDE (main_role) REPLACE (
               CASE WHEN role = 'supervisor' OR ({_IS_CHEAP_HELPER}) THEN session
                    WHEN role = 'delegate' THEN coalesce(supervisor, '')
                    ELSE '' END AS supervisor,
               if({_IS_CHEAP_HELPER}, thread, coalesce(handoff, '')) AS handoff,
               if({_IS_CHEAP_HELPER}, main_model, supervisor_model) AS supervisor_model,
               coalesce(lineage, session) AS lineage),
           -- A run's diff stands in only for a log, and that may turn up later.
           launch = '{DIFF}'
               AND cwd IN (SELECT cwd FROM spans WHERE launch <> '{DIFF}') AS has_a_log
    FROM with_roles LEFT JOIN lineages USING (session) LEFT JOIN main_threads USING (agent, session)
"""
_SUPERVISED = authors.supervised_periods_sql(authors.supervisor_calls_sql())
_UNCOUNTED_EVENTS = f"""
    FROM ({authors.attribution_sql("signs", "supervised")}) AS sign
    WHERE kind NOT IN ('{OUR_FAULT}', '{OUR_DENIAL}')
        AND call_id NOT IN (SELECT call_id FROM typed SEMI JOIN signs USING (call_id))
        AND (needs = 0 OR EXISTS (FROM outcomes AS o WHERE o.agent = sign.agent
            AND o.call_id = sign.call_id AND o.level >= sign.needs))
"""
_AGENT_STARTS = f"""
    FROM ({authors.attribution_sql(f"({LAUNCHES})", "supervised")})
    WHERE role = 'supervisor' AND how <> '{MCP}'
"""
_VERDICTS = f"""
    SELECT run, min(ts) AS ts, {origins.LAST_VERDICT} AS verdict,
           coalesce(max(authors.project), max(folders.project), '') AS project,
           coalesce(nullif(max(model), ''), max(agent), max(program)) AS model
    FROM runs LEFT JOIN folders USING (cwd)
    LEFT JOIN (FROM authors WHERE NOT subagent) AS authors USING (log)
    WHERE runs.verdict <> '' GROUP BY run
"""
_LOST_CALLS = f"""
    SELECT log, tool, count(DISTINCT call_id), max(ts)
    FROM signs JOIN contexts USING (context) WHERE kind = '{OUR_FAULT}'
    GROUP BY ALL ORDER BY max(ts) DESC, log, tool
"""
_LATEST_SUPERVISORS = """
    SELECT agent, model, launch, originator, client_version FROM authors
    WHERE role = 'supervisor' AND NOT subagent AND model <> ''
    QUALIFY row_number() OVER (PARTITION BY agent ORDER BY log_started DESC, model) = 1
    ORDER BY log_started DESC
"""
# The first call of a supervisor's, and the last time at which a new call could change a role.
_FIRST_AND_LAST = f"""
    SELECT min(supervised_from), greatest(
        min(supervised_from), (SELECT max(ts) + {AFTER_COMMAND_MS} FROM runs),
        (SELECT max(ts) FROM signs), (SELECT max(ts) FROM launches))
    FROM supervised
"""
# A new author's rows are all new, so only those of the cached authors matter.
_FIRST_REATTRIBUTED = f"""
    SELECT coalesce(min(ts), {NEVER}) FROM (
        SELECT context, ts FROM typed UNION ALL SELECT context, ts FROM activity
        UNION ALL SELECT context, ts FROM replies)
    SEMI JOIN (FROM cached_attribution.authors EXCEPT FROM authors) USING (context)
"""


def refresh(
    store: Store, rules: Rules, manifest: CacheManifest, saves: bool
) -> tuple[Projects, int]:
    """Define the tables, from the cache if it is still right.

    Returns the projects, and the time of the earliest row whose author has changed.
    """
    cache, changes, cached = (
        CacheDatabase(store, "attribution"),
        store.changes,
        manifest.attribution,
    )
    is_cached = cache.open(cached.file)
    if is_cached and not changes.tables & _SOURCES and changes.since >= cached.settled:
        store.look_in(cache.name)
        return Projects(map(FolderRoot._make, cached.places)), NEVER
    places = store.records(FolderRoot, "FROM places")
    projects = Projects(places)
    _define_tables(store, rules, projects)
    reattributed = store.value(_FIRST_REATTRIBUTED) if is_cached else 0
    manifest.attribution = _summary(store, places)
    if saves:
        manifest.attribution.file = cache.save({name: [f"FROM memory.{name}"] for name in _TABLES})
    return projects, reattributed


def _define_tables(store: Store, rules: Rules, projects: Projects) -> None:
    store.db.execute(f"CREATE TEMP TABLE spans AS {_SPANS}")
    store.define(
        "memory.origins", origins.COLUMNS, origins.RoleOrigins(store, rules, projects).rows()
    )
    roles = [
        (*author, inherited, role_of(AuthorTraits(*author), rules, inherited))
        for *author, inherited in store.rows(
            f"SELECT DISTINCT {AUTHOR} FROM ({_SPANS_WITH_ORIGINS})"
        )
    ]
    store.define("roles", AUTHOR.replace("subagent", "subagent BOOLEAN") + ", role", roles)
    store.define("folders", "cwd, project", [(cwd, projects.name(cwd)) for cwd in projects.roots])
    store.define("lineages", "session, lineage", _lineages(store))
    store.db.execute(f"""
        CREATE TABLE memory.authors AS {_AUTHORS};
        CREATE TEMP TABLE supervised AS {_SUPERVISED};
        CREATE TABLE memory.uncounted_events AS {_UNCOUNTED_EVENTS};
        CREATE TABLE memory.agent_starts AS {_AGENT_STARTS};
        CREATE TABLE memory.verdicts AS {_VERDICTS};
        DROP TABLE spans
    """)


def _lineages(store: Store) -> list[tuple[str, str]]:
    """List each session that was forked or spawned, with its first ancestor."""
    query = """SELECT DISTINCT session, coalesce(nullif(forked_from, ''), parent) AS origin
               FROM contexts WHERE origin <> '' ORDER BY ALL"""
    links, lineages = dict(store.rows(query)), []
    for session, ancestor in links.items():
        for _ in range(origins.MAX_ANCESTORS):
            ancestor = links.get(ancestor, ancestor)
        lineages.append((session, ancestor))
    return lineages


def _summary(store: Store, places: list[FolderRoot]) -> AttributionSummary:
    ((first_supervised, last),) = store.rows(_FIRST_AND_LAST)
    last_events = "SELECT role, max(ts) FROM uncounted_events GROUP BY role"
    return AttributionSummary(
        places=list(places),
        models=[model for (model,) in store.rows("SELECT DISTINCT model FROM authors")],
        faults=store.records(LostCalls, _LOST_CALLS),
        last_uncounted_event=dict(store.rows(last_events)),
        first_supervised=first_supervised,
        supervisors=store.rows(_LATEST_SUPERVISORS),
        settled=NEVER if first_supervised is None else last + 1,
    )
