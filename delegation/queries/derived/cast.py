"""Who is who: `authors`, `origins`, `verdicts`, and the `sightings` and agents `started`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation import agents
from delegation.agents.adapter import MCP
from delegation.agents.rows import OUR_DENIAL, OUR_FAULT, UNKNOWN_TOOL
from delegation.history.changes import NEVER
from delegation.history.projects import Place, Projects
from delegation.queries import authors, leads
from delegation.queries.authors import attributed
from delegation.queries.derived.shelf import Shelf
from delegation.queries.derived.stamp import Cast, LostCalls, Stamp

if TYPE_CHECKING:
    from delegation.gate.roles import Rules
    from delegation.history.store import Store

# Among the `sightings`, and among those `started`.
IS_UNKNOWN_TOOL = f"kind = '{UNKNOWN_TOOL}'"
IS_UNREAD_AGENT = f"program NOT IN {['', *agents.NAMES]}"

_TABLES = ("authors", "origins", "verdicts", "sightings", "started")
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


def refresh(store: Store, rules: Rules, stamp: Stamp, saves: bool) -> tuple[Projects, int]:
    """Also returns the time of the earliest row whose author has changed."""
    shelf, changes = Shelf(store, "cast"), store.changes
    is_kept = shelf.open(stamp.cast.file)
    has_changed = changes.tables & _SOURCES or changes.since < stamp.cast.settled
    if is_kept and not has_changed:
        store.db.execute(";".join(f"CREATE TEMP VIEW {t} AS FROM kept_cast.{t}" for t in _TABLES))
        return Projects(map(Place._make, stamp.cast.places)), NEVER
    places = store.records(Place, "FROM places")
    authors.define(store, rules, projects := Projects(places))
    stamp.cast = _define_others(store)
    stamp.cast.places = list(places)
    since = _first_changed(store) if is_kept else 0
    stamp.cast.file = shelf.save({t: [f"FROM temp.{t}"] for t in _TABLES}) if saves else ()
    return projects, since


def _first_changed(store: Store) -> int:
    """A new author's rows are all new, so only the old ones matter."""
    changed = "SELECT context FROM (FROM kept_cast.authors EXCEPT FROM authors)"
    rows = " UNION ALL ".join(
        f"SELECT context, ts FROM {t}" for t in ("typed", "activity", "replies")
    )
    if not store.value(f"CREATE TEMP TABLE recast AS {changed}"):
        return NEVER
    query = f"SELECT coalesce(min(ts), {NEVER}) FROM ({rows}) SEMI JOIN recast USING (context)"
    return int(store.value(query))


def _define_others(store: Store) -> Cast:
    launches = f"(FROM ({leads.LAUNCHES}) WHERE how <> '{MCP}')"
    store.db.execute(f"""
        CREATE TEMP TABLE watch AS {authors.watch(authors.moments())};
        CREATE TEMP TABLE sightings AS FROM ({attributed("signs")}) AS sign
            WHERE kind NOT IN ('{OUR_FAULT}', '{OUR_DENIAL}')
            AND call_id NOT IN (SELECT call_id FROM typed SEMI JOIN signs USING (call_id))
            AND (needs = 0 OR EXISTS (FROM outcomes AS o WHERE o.agent = sign.agent
                AND o.call_id = sign.call_id AND o.level >= sign.needs));
        CREATE TEMP TABLE started AS FROM ({attributed(launches)}) WHERE role = 'supervisor';
        CREATE TEMP TABLE verdicts AS
            SELECT run, min(ts) AS ts, max(runs.verdict) AS verdict,
                   coalesce(max(authors.project), max(folders.project), '') AS project,
                   coalesce(nullif(max(model), ''), max(agent), max(program)) AS model
            FROM runs LEFT JOIN folders USING (cwd)
            LEFT JOIN (FROM authors WHERE NOT subagent) AS authors USING (log)
            WHERE runs.verdict <> '' GROUP BY run
    """)
    ((models, has_faults, last_run, *times),) = store.rows(f"""
        SELECT (SELECT list(DISTINCT model) FROM authors), count_if(kind = '{OUR_FAULT}'),
               (SELECT max(ts) + {leads.AFTER_COMMAND_MS} FROM runs), max(ts),
               (SELECT max(ts) FROM launches), (SELECT min(watched_from) FROM watch),
               greatest((SELECT max(ts) FROM sightings WHERE {IS_UNKNOWN_TOOL}),
                        (SELECT max(ts) FROM started WHERE {IS_UNREAD_AGENT})) FROM signs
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
    return Cast(
        models=models or [],
        faults=faults,
        last_sign=last_sign,
        last_launch=last_launch,
        last_uncounted=last_uncounted,
        last_sighted=dict(store.rows("SELECT role, max(ts) FROM sightings GROUP BY role")),
        first_supervised=first_supervised,
        supervisors=supervisors,
        settled=settled,
    )
