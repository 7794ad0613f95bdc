"""Write the counted lines to a file."""

import hashlib
import os
from collections.abc import Iterator
from typing import IO

from delegation.queries import usage_table
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection, sql_text

EXPORT_VERSION = 1
_AS_TEXT = "SELECT * REPLACE (strftime(time, '%Y-%m-%dT%H:%M:%S.%gZ') AS time) FROM export"
# Marked as UTC, so that no reader takes it for local time.
_IN_UTC = "SELECT * REPLACE (timezone('UTC', time) AS time) FROM export"
_COPIES = {"json": (_AS_TEXT, "json, ARRAY"), "parquet": (_IN_UTC, "parquet, COMPRESSION zstd")}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def project_ids(ledger: Ledger) -> dict[str, str]:
    """Give each project an id that all machines share: from its remote, or else from its name."""
    projects = ledger.projects
    return {name: digest(projects.remotes.get(name) or name) for name in projects.names()}


def prepare(ledger: Ledger, selection: Selection, anonymize: bool, of_usage: bool) -> int:
    """Gather the rows of an export, and return their number."""
    store = ledger.store
    store.define("project_ids", "project, project_id", list(project_ids(ledger).items()))
    host, project, session, file = sql_text(ledger.host), "project", "session", "nullif(file, '')"
    supervisor = "nullif(supervisor, '')"
    if anonymize:
        host = sql_text(f"host-{digest(store.origin)[:8]}")
        project, file = "'project-' || project_id[:8]", "NULL::VARCHAR"
        session, supervisor = usage_table.SESSION_ID, f"sha256({supervisor})[:16]"
    chosen = f"JOIN project_ids USING (project) WHERE {selection.sql()}"
    if ledger.has_usage:
        store.db.execute(f"""
            CREATE OR REPLACE TEMP VIEW export_verdicts AS FROM verdicts {chosen};
            CREATE OR REPLACE TEMP VIEW export_spending AS
            SELECT * REPLACE ({host} AS host, {project} AS project, {session} AS session,
                              coalesce({supervisor}, '') AS supervisor),
                   {usage_table.SESSION_ID} AS session_id FROM spending {chosen}
        """)
    usage = f"""
        SELECT {EXPORT_VERSION} AS schema_version, host, epoch_ms(ts) AS time, agent, role, project,
               project_id, session, model, nullif(supervisor, '') AS supervisor_session,
               nullif(verdict, '') AS verdict, {usage_table.COLUMNS}
        FROM export_spending ORDER BY ALL
    """
    writes = f"""
        SELECT {EXPORT_VERSION} AS schema_version, {host} AS host, epoch_ms(ts) AS time, agent,
               call_id, part, role, {project} AS project, project_id, {session} AS session, model,
               subagent, channel, {file} AS file, added, removed, lines,
               counting_version::INTEGER AS counting_version, kind,
               {supervisor} AS supervisor_session, nullif(verdict, '') AS verdict
        FROM lines {chosen} ORDER BY ts, call_id, part
    """
    return int(
        store.value(f"CREATE OR REPLACE TEMP TABLE export AS {usage if of_usage else writes}")
    )


def copy_to(ledger: Ledger, form: str, file: IO[bytes]) -> None:
    """Write the prepared rows as `json` or `parquet`."""
    import shutil
    import tempfile

    query, options = _COPIES[form]
    if form == "parquet" and ledger.has_usage:
        options += f", KV_METADATA {{{usage_table.KEY}: unhex('{usage_table.pack(ledger).hex()}')}}"
    with tempfile.TemporaryDirectory() as folder:
        draft = os.path.join(folder, "export")
        ledger.store.db.execute(f"COPY ({query}) TO ? (FORMAT {options})", [draft])
        with open(draft, "rb") as written:
            shutil.copyfileobj(written, file)


def as_text(ledger: Ledger) -> Iterator[tuple[object, ...]]:
    """Yield the names of the columns, and then the prepared rows."""
    result = ledger.store.db.execute(_AS_TEXT)
    yield tuple(name for name, *_ in result.description)
    while rows := result.fetchmany(10_000):
        yield from rows
