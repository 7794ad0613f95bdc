"""Read other machines' exports beside our own history."""

import os
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from delegation.agents.adapter import ROLES
from delegation.derived.authors import SUPERVISION_MS, is_supervised_sql, supervised_periods_sql
from delegation.derived.usage import SLOT_MS
from delegation.errors import UsageError
from delegation.history.database import Error
from delegation.history.schema import IS_NUMBERED, quoted
from delegation.queries import usage_table
from delegation.queries.exports import EXPORT_VERSION, digest, project_ids
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection
from delegation.queries.window import LAST_MOMENT, Window

_NAMES = (
    "agent",
    "call_id",
    "role",
    "project",
    "project_id",
    "session",
    "model",
    "channel",
    "host",
)
_NEEDED = ("schema_version", "time", "part", "lines", "file", *_NAMES)
_SHARED = """ts, call_id, part, agent, role, project, session, model, channel, file, lines, kind,
             supervisor, verdict"""
# Where a provider numbers its calls, only the time tells those of two machines apart.
_CALL = f"agent, split_part(call_id, '#', 1), part, if({IS_NUMBERED} OR '#' IN call_id, ts, 0)"
_ALIKE = "hash(if('#' IN call_id, split_part(call_id, '#', 1), call_id), part)"
_PROBLEM = f"""CASE
    WHEN schema_version > {EXPORT_VERSION} THEN 'needs a newer delegation'
    WHEN schema_version IS NULL OR part IS NULL
        OR {" OR ".join(f"{name} IS NULL" for name in _NAMES)} THEN 'has a row with an empty cell'
    WHEN lines < 0 THEN 'has a row with negative lines'
    WHEN lines IS NULL THEN 'has a row whose lines are no number'
    WHEN ts IS NULL OR ts NOT BETWEEN 0 AND {LAST_MOMENT} THEN 'has a row with an impossible time'
    WHEN role NOT IN {list(ROLES)} THEN 'has a row with an unknown role' END"""


class _Project(Struct):
    id: str
    name: str
    problem: str | None
    file: str
    supervised_from: int | None
    has_old_rows: bool


def select(
    ledger: Ledger, window: Window, project: str | None, sources: Sequence[str]
) -> Selection:
    """Select our own lines and those of any exports, with each call once."""
    if not sources:
        return ledger.select(window, project)
    files = sorted({file for source in sources for file in _parquet_files(source)})
    # Named for its files, so that an earlier selection stays good.
    team = f"team_{digest(ascii(files))}"
    found, named, without_usage = _read(ledger, team, files), [], 0
    if ledger.has_usage:
        without_usage = _read_usage(ledger, team, files)
        named = ledger.store.rows(
            f"SELECT DISTINCT project_id, project FROM {team}_in_spending ORDER BY ALL"
        )
    names = _project_names(ledger, [*((row.id, row.name) for row in found), *named])
    ledger.store.define(f"{team}_names", "project_id, project", list(names.items()))
    _join_lines(ledger, team, _brought_up_to_date(ledger, team, found))
    known = sorted({*ledger.projects.names(), *names.values()})
    first = min(filter(None, (row.supervised_from for row in found)), default=None)
    chosen = ledger.project_named(project, known) if project else None
    if ledger.has_usage:
        _join_usage(ledger, team)
    return Selection(
        window, chosen, team, first, f"{team}_spending", f"{team}_verdicts", without_usage
    )


def _join_lines(ledger: Ledger, team: str, exported: str) -> None:
    """Define the team's lines. Repeats are few, so only those that a hash finds are ranked."""
    store, ids = ledger.store, "SELECT call_id, part"
    store.db.execute(f"""
        CREATE OR REPLACE TEMP VIEW {team}_rows AS
            SELECT {_SHARED}, host, '' AS source, false AS is_old FROM lines
            UNION ALL SELECT {_SHARED}, host, filename, is_old
            FROM (SELECT * EXCLUDE (project) FROM ({exported})) JOIN {team}_names USING (project_id)
    """)
    rows = f"FROM {team}_rows"
    if store.value(f"""
        CREATE OR REPLACE TEMP TABLE {team}_repeats AS SELECT {_ALIKE} AS alike
        FROM ({ids} FROM lines UNION ALL {ids} FROM {team}_files) GROUP BY 1 HAVING count(*) > 1
    """):
        repeats = f"JOIN {team}_repeats ON {_ALIKE} = alike"
        store.db.execute(f"""
            CREATE OR REPLACE TEMP TABLE {team}_firsts AS {rows} SEMI {repeats}
            QUALIFY row_number() OVER (
                PARTITION BY {_CALL} ORDER BY ts, is_old, host, source, lines) = 1
        """)
        rows += f" ANTI {repeats} UNION ALL FROM {team}_firsts"
    store.db.execute(f"CREATE OR REPLACE TEMP VIEW {team} AS {rows}")


def _read_usage(ledger: Ledger, team: str, files: list[str]) -> int:
    """Load the usage in the files, and return how many of them have none."""
    query = f"SELECT file_name, value FROM parquet_kv_metadata({_listed(files)})"
    carried = ledger.store.rows(f"{query} WHERE key = '{usage_table.KEY}'")
    usage_table.load_from_exports(ledger, f"{team}_in", carried)
    return len(files) - len(carried)


def _join_usage(ledger: Ledger, team: str) -> None:
    """Define the team's usage, with each session's quarter of an hour from its fullest source."""
    same = f"agent, session_id, ts // {SLOT_MS}"
    ledger.store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE {team}_spending AS
            FROM (SELECT *, sum(output) OVER (PARTITION BY {same}, source) AS known FROM (
                SELECT *, {usage_table.SESSION_ID} AS session_id, '' AS source FROM spending
                UNION ALL BY NAME FROM (SELECT * EXCLUDE (project) FROM {team}_in_spending)
                JOIN {team}_names USING (project_id)))
            QUALIFY rank() OVER (PARTITION BY {same} ORDER BY known DESC, source) = 1;
        CREATE OR REPLACE TEMP TABLE {team}_verdicts AS
            SELECT DISTINCT ON (run) * FROM (FROM verdicts UNION ALL BY NAME
                FROM {team}_in_verdicts JOIN {team}_names USING (project_id))
    """)


def _listed(files: list[str]) -> str:
    # DuckDB reads a name as a pattern, so its special characters are bracketed.
    patterns = ["".join(f"[{c}]" if c in "*?[" else c for c in file) for file in files]
    return f"[{', '.join(map(quoted, patterns))}]"


def _brought_up_to_date(ledger: Ledger, team: str, found: list[_Project]) -> str:
    """Return a query for the files' rows, with the kinds and roles that 0.1.0's exports lack."""
    rows, store = f"{team}_files", ledger.store
    if not any(project.has_old_rows for project in found):
        return f"FROM {rows}"
    from delegation.derived.file_kinds import CODE, kind_of

    files = store.rows(f"SELECT DISTINCT file FROM {rows} WHERE is_old")
    kinds = [(file, kind) for (file,) in files if (kind := kind_of(file, "")) != CODE]
    store.define(f"{team}_kinds", "file, old_kind", kinds)
    # The supervisor's writes are all that such a file shows of when one was there.
    moments = f"SELECT host, ts FROM {rows} WHERE role = 'supervisor'"
    periods = supervised_periods_sql(moments, "host,")
    store.db.execute(f"CREATE OR REPLACE TEMP TABLE {team}_periods AS {periods}")
    return f"""
        SELECT r.* REPLACE (if(is_old, coalesce(old_kind, '{CODE}'), kind) AS kind,
            if(is_old AND role = 'delegate' AND NOT {is_supervised_sql("ts")}, 'unsupervised', role)
            AS role)
        FROM {rows} AS r LEFT JOIN {team}_kinds USING (file)
        LEFT JOIN {team}_periods AS w ON w.host = r.host AND shift = ts // {SUPERVISION_MS}
    """


def _read(ledger: Ledger, team: str, files: list[str]) -> list[_Project]:
    """Define a view of the files' rows, or refuse the first file that is no sound export."""
    store, listed = ledger.store, _listed(files)
    try:
        columns = defaultdict(set)
        for file, name in store.rows(f"SELECT file_name, name FROM parquet_schema({listed})"):
            columns[file].add(name)
        for file, present in columns.items():
            if missing := [name for name in _NEEDED if name not in present]:
                raise UsageError(f"--include: {file} is not an export: no column {missing[0]!r}")
        kind, supervisor, verdict = (
            f"{name}::VARCHAR" if any(name in present for present in columns.values()) else "NULL"
            for name in ("kind", "supervisor_session", "verdict")
        )
        store.use_every_core()
        store.db.execute(f"""
            CREATE OR REPLACE TEMP VIEW {team}_files AS
            SELECT filename, schema_version, part, epoch_ms(time) AS ts,
                   try_cast(lines AS INTEGER) AS lines, coalesce(file::VARCHAR, '') AS file,
                   {kind} IS NULL AS is_old, coalesce({kind}, '') AS kind,
                   coalesce({supervisor}, if(role = 'supervisor', session::VARCHAR, ''))
                       AS supervisor, coalesce({verdict}, '') AS verdict,
                   {", ".join(f"{name}::VARCHAR AS {name}" for name in _NAMES)}
            FROM read_parquet(
                {listed}, union_by_name = true, hive_partitioning = false, filename = true)
        """)
        query = f"""
            SELECT project_id, project, {_PROBLEM}, min(filename),
                   min(ts) FILTER (role = 'supervisor'), bool_or(is_old)
            FROM {team}_files GROUP BY ALL ORDER BY ALL
        """
        found = store.records(_Project, query)
    except Error as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(f"--include: not an export in Parquet form ({cause})") from None
    for row in found:
        if row.problem:
            raise UsageError(f"--include: {row.file} {row.problem}")
    return found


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
    """Choose one name for each id: ours if we have it, else a real one before a pseudonym."""
    names = {project_id: name for name, project_id in project_ids(ledger).items()}
    owners = {name: project_id for project_id, name in names.items()}
    for project_id, name in sorted(exported, key=lambda row: row[1] == f"project-{row[0][:8]}"):
        owner = owners.setdefault(name, project_id) if project_id not in names else project_id
        # Where one machine knew no remote, the name is all there is to go by.
        same = owner == project_id or digest(name) in (owner, project_id)
        names.setdefault(project_id, name if same else f"{name}-{project_id[:8]}")
    return names
