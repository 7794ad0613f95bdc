"""Define the view `ledger` of all typed writes, and the view `lines` of those that count.

Each write has its role, project and exclusion. The rules for paths run in Python on the distinct
paths, and are joined back in SQL.
"""

from delegation.config.settings import Settings, exclusions
from delegation.counting.exclusions import REVIEW
from delegation.counting.writes import DIFF
from delegation.derived import authors
from delegation.derived.incremental_table import CacheWrites, IncrementalTable
from delegation.derived.manifest import CachedRows
from delegation.history import schema
from delegation.history.changes import NEVER
from delegation.history.projects import Projects
from delegation.history.store import Store

_REVIEW = schema.quoted(REVIEW)
_MAY_BE_REVIEW = f"role IN ('delegate', 'unsupervised') AND excluded IN ('', {_REVIEW})"


def refresh(
    store: Store, settings: Settings, projects: Projects, cached: CachedRows, writes: CacheWrites
) -> None:
    """Work out the rows that the cache lacks, and define both views."""
    table = IncrementalTable(store, "lines", cached)

    def work_out() -> None:
        since = table.stale_from
        while since < NEVER:
            cached.until = since
            typed = _typed_since(store, since)
            _define_files(store, settings, projects, typed)
            table.define(_ledger_rows(store, typed, since))
            since = _mark_reviews(store, table, since)

    if writes and not cached.until:
        table.build_in_cache(work_out)
    work_out()
    table.save(writes)
    store.db.execute(f"""
        CREATE VIEW memory.ledger AS {table.rows()};
        CREATE VIEW memory.lines AS {table.rows("*, '' AS host", "took_effect AND excluded = ''")}
    """)


def _typed_since(store: Store, since: int) -> str:
    """Name a table of the typed rows from that time on, with the earlier copies of their calls."""
    if not since:
        return "typed"
    store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE fresh_typed AS
        FROM typed SEMI JOIN (FROM typed WHERE ts >= {since}) USING (call_id)
    """)
    return "fresh_typed"


def _define_files(store: Store, settings: Settings, projects: Projects, typed: str) -> None:
    """Define `files`: the file that each write counts under, its exclusion and its kind."""
    # The test runners are slow to import, and an update with no new rows does not need them.
    from delegation.derived.file_kinds import kind_of

    judge, files = exclusions(settings).judge, []
    targets = f"SELECT DISTINCT channel, paths, cwd FROM {typed} JOIN contexts USING (context)"
    for channel, paths, cwd in store.rows(targets):
        named, root = list(map(projects.as_own, paths.split("\n"))), projects.roots[cwd]
        file, excluded = judge(channel, named, projects.as_own(cwd), root)
        files.append((channel, paths, cwd, file, excluded, kind_of(file, root)))
    store.define("files", "channel, paths, cwd, file, excluded, kind", files)


def _ledger_rows(store: Store, typed: str, since: int) -> str:
    """Return a query for the ledger's rows from that time on."""
    has_copies = not since or bool(store.rows(schema.copied_calls_sql(typed)))
    attempts = schema.distinct_writes_sql(typed, "results", has_copies)
    return f"""
        WITH results AS MATERIALIZED (FROM outcomes SEMI JOIN {typed} USING (call_id)),
        attempts AS (FROM ({attempts}) WHERE ts >= {since}),
        periods AS ({authors.supervised_periods_sql(authors.supervisor_calls_sql(since))})
        SELECT ts, context, call_id, part, channel, added, removed, added + removed AS lines,
               visible, counting_version, took_effect, file, excluded, kind, agent, log, session,
               cwd, model, subagent, role, project, thread, supervisor, handoff, verdict
        FROM ({authors.attribution_sql("attempts", "periods")})
        JOIN files USING (channel, paths, cwd)
        WHERE channel <> '{DIFF}' OR NOT has_a_log {"" if since else "ORDER BY ts"}
    """


def _mark_reviews(store: Store, table: IncrementalTable, since: int) -> int:
    """Exclude the lines of delegates that only ran programs, which takes their whole threads.

    Returns the time of the earliest cached row that this makes wrong.
    """
    sources = (table.new, table.old) if since else (table.new,)
    delegated = (f"SELECT 1 FROM {s} WHERE ts >= {since} AND {_MAY_BE_REVIEW}" for s in sources)
    if not store.rows(" UNION ALL ".join(delegated) + " LIMIT 1"):
        return NEVER
    rows = table.rows(condition=_MAY_BE_REVIEW)
    store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE reviews AS
            SELECT agent, thread, true AS is_review FROM ({rows}) WHERE took_effect
            GROUP BY agent, thread HAVING bool_and(channel = 'inline' AND NOT visible);
        UPDATE {table.new} AS r SET excluded = {_REVIEW} FROM reviews
            WHERE r.agent = reviews.agent AND r.thread = reviews.thread
            AND channel = 'inline' AND {_MAY_BE_REVIEW}
    """)
    wrong: int = store.value(f"""
        SELECT coalesce(min(ts), {NEVER}) FROM ({rows}) LEFT JOIN reviews USING (agent, thread)
        WHERE channel = 'inline' AND (excluded = '') = (is_review IS NOT NULL)
    """)
    return wrong
