"""Write the counted lines to a file, and read other machines' files beside our own."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from delegation.errors import UsageError
from delegation.queries.rate import Selection, literal

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger

EXPORT_VERSION = 1
_SHARED_COLUMNS = "ts, call_id, part, agent, role, project, session, model, channel, file, lines"
# Files are joined by column name, so a column that one lacks shows as NULL.
_COMPLETE = "(ts + lines) IS NOT NULL AND role IS NOT NULL AND project_id IS NOT NULL"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _local_ids(ledger: Ledger) -> dict[str, str]:
    """The same on every machine: from a repository's remote or, with none, from its name."""
    projects = ledger.projects
    return {name: _digest(projects.remotes.get(name) or name) for name in projects.names()}


def query(ledger: Ledger, selection: Selection, anonymize: bool = False) -> str:
    """A query for the rows of an export."""
    ledger.store.define("project_ids", "project, project_id", list(_local_ids(ledger).items()))
    host, project, session, file = literal(ledger.host), "project", "session", "nullif(file, '')"
    if anonymize:
        host = literal(f"host-{_digest(ledger.store.id)[:8]}")
        project, file = "'project-' || project_id[:8]", "NULL::VARCHAR"
        session = "sha256(session)[:16]"
    return f"""
        SELECT {EXPORT_VERSION} AS schema_version, {host} AS host, epoch_ms(ts) AS time, agent,
               call_id, part, role, {project} AS project, project_id, {session} AS session, model,
               subagent, channel, {file} AS file, added, removed, lines,
               counting_version::INTEGER AS counting_version
        FROM lines JOIN project_ids USING (project) WHERE {selection.sql()}
        ORDER BY ts, call_id, part
    """


def include(ledger: Ledger, sources: Sequence[str]) -> set[str]:
    """Widen the view `lines` to these exports, counting a call once. Returns their projects."""
    import duckdb

    files = sorted({file for source in sources for file in _parquet_files(source)})
    # DuckDB reads a name as a pattern, so its special characters are bracketed.
    patterns = ["".join(f"[{c}]" if c in "*?[" else c for c in file) for file in files]
    listed = ", ".join("'" + pattern.replace("'", "''") + "'" for pattern in patterns)
    store = ledger.store
    try:
        store.db.execute(f"""
            SET threads = {os.cpu_count() or 1};
            CREATE TEMP VIEW exported AS SELECT *, epoch_ms(time) AS ts FROM read_parquet(
                [{listed}], union_by_name = true, hive_partitioning = false, filename = true)
        """)
        found = store.rows(f"""
            SELECT project_id, project, CASE WHEN {_COMPLETE} THEN schema_version END,
                   min(filename), min(ts) FILTER (role = 'supervisor')
            FROM exported GROUP BY ALL ORDER BY ALL
        """)
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(f"--include: not an export in Parquet form ({cause})") from None
    for _, _, version, file, _ in found:
        if version != EXPORT_VERSION:
            problem = "is not an export" if version is None else "needs a newer delegation"
            raise UsageError(f"--include: {file} {problem}")
    names = _project_names(ledger, [(row[0], row[1]) for row in found])
    store.define("included_names", "project_id, project", list(names.items()))
    # Shared calls are few, so they are found by their hash and only they are ranked.
    store.db.execute(f"""
        CREATE TEMP VIEW everyone AS
            SELECT {_SHARED_COLUMNS}, '' AS host, cwd, '' AS source
            FROM ledger WHERE took_effect AND excluded = ''
            UNION ALL SELECT {_SHARED_COLUMNS}, host, '', filename FROM
                (SELECT * EXCLUDE (project) REPLACE (coalesce(file, '') AS file) FROM exported)
                JOIN included_names USING (project_id);
        CREATE TEMP TABLE shared AS
            SELECT hash(agent, call_id) AS call FROM everyone
            GROUP BY 1 HAVING min(hash(source)) <> max(hash(source));
        CREATE TEMP TABLE first_copies AS
            FROM everyone WHERE hash(agent, call_id) IN (FROM shared)
            QUALIFY rank() OVER (PARTITION BY agent, call_id ORDER BY ts, host, source) = 1;
        CREATE OR REPLACE TEMP VIEW lines AS
            FROM everyone ANTI JOIN shared ON hash(agent, call_id) = call
            UNION ALL FROM first_copies
    """)
    starts = [ledger.first_supervisor_log["lines"], *(row[4] for row in found)]
    ledger.first_supervisor_log["lines"] = min(filter(None, starts), default=None)
    return set(names.values())


def _parquet_files(source: str) -> list[str]:
    if os.path.isfile(source):
        return [os.path.realpath(source)]
    files = [
        os.path.realpath(os.path.join(folder, name))
        for folder, _, names in os.walk(source)
        for name in names
        if name.endswith(".parquet")
    ]
    if not files:
        problem = "holds no .parquet file" if os.path.isdir(source) else "does not exist"
        raise UsageError(f"--include: {source} {problem}")
    return files


def _project_names(ledger: Ledger, exported: list[tuple[str, str]]) -> dict[str, str]:
    """One name for each id: ours if we have it, else a real one before a pseudonym."""
    names = {project_id: name for name, project_id in _local_ids(ledger).items()}
    owners = {name: project_id for project_id, name in names.items()}
    for project_id, name in sorted(exported, key=lambda row: row[1] == f"project-{row[0][:8]}"):
        owner = owners.setdefault(name, project_id) if project_id not in names else project_id
        # Where one machine knew no remote, the name is all there is to go by.
        same = owner == project_id or _digest(name) in (owner, project_id)
        names.setdefault(project_id, name if same else f"{name}-{project_id[:8]}")
    return names
