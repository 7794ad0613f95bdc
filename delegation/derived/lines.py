"""The view `ledger` of all typed writes, each with its role, project and exclusion.

The rules run in Python on the distinct paths, and are joined back in SQL.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from delegation.config.settings import exclusions
from delegation.counting.exclusions import BRIEF, REVIEW
from delegation.counting.writes import DIFF
from delegation.derived import authors
from delegation.derived.file_kinds import kind_of
from delegation.derived.incremental_table import IncrementalTable
from delegation.history import schema
from delegation.history.changes import NEVER

if TYPE_CHECKING:
    from delegation.config.schema import Settings
    from delegation.derived.manifest import CacheManifest
    from delegation.history.projects import Projects
    from delegation.history.store import Store

_COLUMNS = """ts, context, call_id, part, channel, added, removed, added + removed AS lines,
              visible, counting_version, took_effect, file, excluded, kind, agent, log, session,
              cwd, model, subagent, role, project, thread, supervisor, handoff, verdict"""
_REVIEW = schema.quoted(REVIEW)
_MAY_BE_REVIEW = f"role IN ('delegate', 'unsupervised') AND excluded IN ('', {_REVIEW})"


def refresh(
    store: Store, settings: Settings, projects: Projects, manifest: CacheManifest, saves: bool
) -> None:
    recent = IncrementalTable(store, "lines", kept := manifest.lines)

    def work_out() -> None:
        wrong = kept.until
        while wrong < NEVER:
            kept.until = wrong
            calls = _calls(store, wrong)
            targets = _targets(store, calls)
            last_brief = _define_files(store, settings, projects, targets)
            manifest.last_brief = max(manifest.last_brief, last_brief)
            recent.define(_judged(calls, wrong, any(t.by_delegate for t in targets)))
            wrong = _mark_reviews(store, recent, wrong)

    if saves and not kept.until:
        recent.shelve_all(work_out)
    work_out()
    if saves:
        recent.keep()
    store.db.execute(f"""
        CREATE VIEW memory.ledger AS {recent.rows()};
        CREATE VIEW memory.lines AS {recent.rows("*, '' AS host", "took_effect AND excluded = ''")}
    """)


class _Calls(Struct):
    # The typed rows that may be judged, their authors, and a query for each of their calls once.
    typed: str
    authors: str
    attempts: str


class _Target(Struct):
    channel: str
    paths: str
    cwd: str
    by_delegate: bool
    latest: int


def _calls(store: Store, since: int) -> _Calls:
    if not since:
        # Sorted before they are joined, while the rows are a quarter of the size.
        return _Calls("typed", "authors", f"{schema.attempts()} ORDER BY ts")
    # With their earlier copies, which take their place. In a table, so that DuckDB knows how few.
    is_fresh = store.among("call_id", f"FROM typed WHERE ts >= {since}")
    store.db.execute(f"CREATE OR REPLACE TEMP TABLE fresh AS FROM typed WHERE {is_fresh}")
    copies = set(store.rows(f"SELECT call_id, context, {schema.COPY_HASH} FROM fresh"))
    has_copies = len(copies) > len({call_id for call_id, _, _ in copies})
    calls = schema.attempts("FROM fresh", "results", has_copies)
    results = f"FROM outcomes WHERE {is_fresh}"
    theirs = f"(FROM authors WHERE {schema.is_among('context', {copy[1] for copy in copies})})"
    return _Calls(
        "fresh", theirs, f"WITH results AS ({results}) FROM ({calls}) WHERE ts >= {since}"
    )


def _targets(store: Store, calls: _Calls) -> list[_Target]:
    query = f"""SELECT channel, paths, cwd, bool_or(role = 'delegate'), max(ts)
                FROM {calls.typed} JOIN {calls.authors} USING (context) GROUP BY ALL"""
    return store.records(_Target, query)


def _judged(calls: _Calls, since: int, has_delegates: bool) -> str:
    watch = (
        f"({authors.supervised_periods(authors.supervisor_calls(since))})"
        if has_delegates
        else None
    )
    return f"""
        SELECT {_COLUMNS} FROM ({authors.attributed(f"({calls.attempts})", watch, calls.authors)})
        JOIN files USING (channel, paths, cwd) WHERE channel <> '{DIFF}' OR NOT has_a_log
    """


def _define_files(
    store: Store, settings: Settings, projects: Projects, targets: list[_Target]
) -> int:
    """Returns the time of the latest brief."""
    judge, roots, as_own = exclusions(settings).judge, projects.roots, projects.as_own
    files, last_brief = [], -1
    for target in targets:
        channel, paths, cwd = target.channel, target.paths, target.cwd
        named = list(map(as_own, paths.split("\n")))
        file, excluded = judge(channel, named, as_own(cwd), roots[cwd])
        files.append((channel, paths, cwd, file, excluded, kind_of(file, roots[cwd])))
        if excluded == BRIEF:
            last_brief = max(last_brief, target.latest)
    store.define("files", "channel, paths, cwd, file, excluded, kind", files)
    return last_brief


def _mark_reviews(store: Store, recent: IncrementalTable, since: int) -> int:
    """A review is known by its whole thread. Returns the time of any kept row that is now wrong."""
    sources = (recent.table, recent.old) if since else (recent.table,)
    delegated = (f"SELECT 1 FROM {s} WHERE ts >= {since} AND {_MAY_BE_REVIEW}" for s in sources)
    if not store.rows(" UNION ALL ".join(delegated) + " LIMIT 1"):
        return NEVER
    rows = recent.rows(condition=_MAY_BE_REVIEW)
    store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE reviews AS
            SELECT agent, thread, true AS is_review FROM ({rows}) WHERE took_effect
            GROUP BY agent, thread HAVING bool_and(channel = 'inline' AND NOT visible);
        UPDATE {recent.table} AS r SET excluded = {_REVIEW} FROM reviews
            WHERE r.agent = reviews.agent AND r.thread = reviews.thread
            AND channel = 'inline' AND {_MAY_BE_REVIEW}
    """)
    wrong: int = store.value(f"""
        SELECT coalesce(min(ts), {NEVER}) FROM ({rows}) LEFT JOIN reviews USING (agent, thread)
        WHERE channel = 'inline' AND (excluded = '') = (is_review IS NOT NULL)
    """)
    return wrong
