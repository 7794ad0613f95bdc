"""The history's tables and views. Nothing here imports DuckDB, so scan workers can use it."""

from collections.abc import Iterable, Sequence

import orjson

from delegation.agents.rows import NUMBERED_ID

FORMAT_VERSION = 2
# An append writes the table's last group of rows again, so the groups are kept small.
FOR_WRITING = "STORAGE_VERSION 'v1.2.0', ROW_GROUP_SIZE 16384"

Columns = dict[str, str]


def columns(declaration: str) -> Columns:
    """Read "name, count INTEGER" as names and types. A bare name is text."""
    pairs = (column.strip().partition(" ") for column in declaration.split(","))
    return {name: kind or "VARCHAR" for name, _, kind in pairs}


# Times are milliseconds since 1970. Unknown text is empty, never NULL.
TABLES = {
    "contexts": columns(
        "context BIGINT, agent, log, log_started BIGINT, session, cwd, model, subagent BOOLEAN,"
        "launch, client_version, originator, parent, forked_from"
    ),
    "typed": columns(
        "context BIGINT, call_id, digest BIGINT, ts BIGINT, from_event BOOLEAN, part INTEGER,"
        "channel, paths, added INTEGER, removed INTEGER, visible BOOLEAN, needs TINYINT,"
        "counting_version SMALLINT"
    ),
    "outcomes": columns("agent, call_id, digest BIGINT, level TINYINT, counting_version SMALLINT"),
    "replies": columns(
        "context BIGINT, reply_id, ts BIGINT, input INTEGER, cache_read INTEGER,"
        "cache_write INTEGER, long_cache_write INTEGER, output INTEGER, searches INTEGER, speed,"
        "calls"
    ),
    "quotas": columns(
        "context BIGINT, ts BIGINT, window_minutes INTEGER, used_percent DOUBLE, resets BIGINT"
    ),
    "main_models": columns("session, ts BIGINT, model"),
    "signs": columns("context BIGINT, call_id, ts BIGINT, kind, tool, needs TINYINT"),
    "places": columns("cwd, root, remote, evidence TINYINT"),
    "activity": columns("context BIGINT, ts BIGINT"),
    "launches": columns(
        "context BIGINT, call_id, digest BIGINT, ts BIGINT, ended BIGINT, how, program, named"
    ),
    "runs": columns("run, ts BIGINT, ended BIGINT, cwd, program, caller, session, log, verdict"),
    "scores": columns("ts BIGINT, cwd, revision, run, item, status, value DOUBLE"),
    "kept_roles": columns("agent, session, role"),
    "forgotten": columns("tombstone"),
}
# Staged beside the tables: calls that were read again, whose earlier rows must go.
STAGED = {**TABLES, "replaced": columns("log, call_id")}

_COPY = "context, call_id, digest, ts, from_event, counting_version"
# Tells the copies of a call apart.
_COPY_HASH = f"hash({_COPY.replace('call_id, ', '')})"
_KEYS = {"contexts": "context", "typed": f"{_COPY}, part"}

# For each released format, a query for each of today's tables that it can fill. A migration is
# these queries, so an old file is only ever read.
READ_AS = {
    1: {
        **{name: f"FROM {name}" for name in ("contexts", "main_models", "places")},
        "signs": "FROM signs WHERE kind <> 'quota'",
        **{name: f"SELECT *, 0 AS digest FROM {name}" for name in ("typed", "outcomes")},
        "replies": """SELECT *, tokens AS output, 0 AS input, 0 AS cache_read, 0 AS cache_write,
                             0 AS long_cache_write, 0 AS searches, '' AS speed, '' AS calls
                      FROM replies""",
        # It kept no trace of calls that wrote nothing. These are the times that it does know.
        "activity": """
            SELECT context, unnest([min(ts), max(ts)]) AS ts FROM (
                SELECT context, ts FROM typed UNION ALL SELECT context, ts FROM signs
                UNION ALL SELECT context, ts FROM replies
                UNION ALL SELECT context, log_started FROM contexts WHERE model <> '')
            GROUP BY context, ts // 3600000""",
    },
    2: {name: f"FROM {name}" for name in TABLES},
}

IS_NUMBERED = f"regexp_matches(call_id, '{NUMBERED_ID}')"
# Tells a call from others with its id.
FULL_ID = "call_id || '#' || lower(hex(digest))"


def stable_store_id(store_id: str) -> str:
    """Return the part of a history's id that it keeps through rebuilds."""
    return store_id.partition(":")[0]


def key_of(table: str) -> list[str]:
    """List the columns by which a row is known to be stored already. For most, that is all."""
    return list(columns(_KEYS[table]) if table in _KEYS else TABLES[table])


def took_effect_sql(writes: str, outcomes: str) -> str:
    """Return a query for typed writes that have their agent, with whether each `took_effect`."""
    # A result with no digest was read apart from its call. A newer reading overrules an older.
    reached = "max(counting_version * 10 + level)"
    return f"""
        SELECT * EXCLUDE (own, unbound),
               coalesce(greatest(own, unbound) % 10 >= needs, false) AS took_effect
        FROM ({writes})
        LEFT JOIN (SELECT agent, call_id, digest, {reached} AS own FROM {outcomes}
                   WHERE digest <> 0 GROUP BY ALL) USING (agent, call_id, digest)
        LEFT JOIN (SELECT agent, call_id, {reached} AS unbound FROM {outcomes}
                   WHERE digest = 0 GROUP BY ALL) USING (agent, call_id)
    """


_ONLY_COPIES = "SELECT t.*, agent, false AS is_repeated FROM {} AS t JOIN contexts USING (context)"


def copied_calls_sql(typed: str) -> str:
    """Return a query for the ids of the calls that have several copies in a table."""
    return f"""SELECT call_id FROM {typed}
               GROUP BY call_id HAVING min({_COPY_HASH}) <> max({_COPY_HASH})"""


def _each_call_once(typed: str) -> str:
    """Return a query for the best copy of each call, which is typed text before an event about it.

    Few ids occur twice, so only those are ranked. An event, and a row from format 1, has no
    digest and takes that of the call that it copies.
    """
    return f"""
        WITH copied AS ({copied_calls_sql(typed)}),
        copies AS (
            SELECT asked.*, agent, log, log_started, coalesce(
                nullif(digest, 0), nullif(max(digest) OVER (PARTITION BY agent, call_id, paths), 0),
                if(from_event OR NOT {IS_NUMBERED}, max(digest) OVER same_id, 0)) AS identity
            FROM {typed} AS asked SEMI JOIN copied USING (call_id) JOIN contexts USING (context)
            WINDOW same_id AS (PARTITION BY agent, call_id))
        {_ONLY_COPIES.format(typed)} ANTI JOIN copied USING (call_id)
        UNION ALL SELECT * EXCLUDE (log, log_started, identity) REPLACE (identity AS digest),
                         min(identity) OVER same_id <> max(identity) OVER same_id
        FROM copies WINDOW same_id AS (PARTITION BY agent, call_id)
        QUALIFY rank() OVER (PARTITION BY agent, call_id, identity
            ORDER BY from_event, ts, counting_version DESC, log_started, log, context, copies.digest
        ) = 1
    """


def distinct_writes_sql(typed: str, outcomes: str, has_copies: bool = True) -> str:
    """Return a query for each call once, whether or not it took effect, under a unique id.

    The table `typed` must have every row of an id, or none. Without copies it is planned sooner.
    """
    calls = _each_call_once(typed) if has_copies else _ONLY_COPIES.format(typed)
    return f"""
        SELECT context, if(is_repeated, {FULL_ID}, call_id) AS call_id, digest, ts, part, channel,
               paths, added, removed, visible, counting_version, took_effect
        FROM ({took_effect_sql(calls, outcomes)})
    """


ATTEMPTS = distinct_writes_sql("typed", "outcomes")


def log_days_sql(dated_writes: str) -> str:
    return f"""
        SELECT agent, log, day, sum(added)::BIGINT AS added, sum(removed)::BIGINT AS removed,
               sum(added + removed)::BIGINT AS lines FROM ({dated_writes}) GROUP BY ALL
    """


_DATED = f"""SELECT *, to_timestamp(ts / 1000)::DATE AS day
             FROM ({ATTEMPTS}) JOIN contexts USING (context) WHERE took_effect"""
VIEWS = f"CREATE VIEW log_days AS {log_days_sql(_DATED)}"


def column_list(table: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in table)


def column_definitions(table: Columns) -> str:
    return ", ".join(f'"{name}" {kind}' for name, kind in table.items())


def pack(names: Iterable[str], rows: Sequence[Sequence[object]]) -> bytes:
    """Encode rows as JSON columns, which DuckDB loads hundreds of times faster than row by row."""
    return orjson.dumps(dict(zip(names, zip(*rows, strict=True), strict=bool(rows))))


def unpack(table: Columns, packs: Iterable[bytes]) -> tuple[str, list[str]]:
    """Return a query that gives packed rows back, and its one parameter."""
    shape = orjson.dumps({name: [kind] for name, kind in table.items()}).decode()
    select = ", ".join(f'unnest(pack."{name}") AS "{name}"' for name in table)
    # Of a constant, DuckDB would make an object for every value, which doubles the time.
    each = f"SELECT from_json(unnest(string_split(?, chr(10))), '{shape}') AS pack"
    return f"SELECT {select} FROM ({each})", [b"\n".join(packs).decode() or "{}"]


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
