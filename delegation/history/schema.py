"""The history's tables and views. Nothing here imports DuckDB, so scan workers can use it."""

from collections.abc import Iterable, Sequence

import orjson

FORMAT_VERSION = 1
STORAGE_VERSION = "v1.2.0"

# Statements that take a store from the version in the key to the next one.
MIGRATIONS: dict[int, str] = {}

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
        "context BIGINT, call_id, ts BIGINT, from_event BOOLEAN, part INTEGER, channel, paths,"
        "added INTEGER, removed INTEGER, visible BOOLEAN, needs TINYINT, counting_version SMALLINT"
    ),
    "outcomes": columns("agent, call_id, level TINYINT, counting_version SMALLINT"),
    "replies": columns("context BIGINT, reply_id, ts BIGINT, tokens INTEGER"),
    "main_models": columns("session, ts BIGINT, model"),
    "signs": columns("context BIGINT, call_id, ts BIGINT, kind, tool, needs TINYINT"),
    "places": columns("cwd, root, remote, evidence TINYINT"),
}
# Staged beside the tables: calls that were read again, whose earlier rows must go.
STAGED = {**TABLES, "replaced": columns("log, call_id")}

# A row is added unless one with the same key is there. With no entry, the whole row is the key.
KEYS = {"contexts": ["context"], "typed": ["context", "call_id", "ts", "from_event", "part"]}


def with_effect(prefix: str = "") -> str:
    """A query for typed writes with their contexts, and whether each `took_effect`."""
    return f"""
        SELECT *, coalesce(level >= needs, false) AS took_effect
        FROM {prefix}typed JOIN {prefix}contexts USING (context) LEFT JOIN (
            SELECT agent, call_id, max(level) AS level FROM {prefix}outcomes GROUP BY ALL
        ) USING (agent, call_id)
    """


def log_days(dated_writes: str) -> str:
    return f"""
        SELECT agent, log, day, sum(added)::BIGINT AS added, sum(removed)::BIGINT AS removed,
               sum(added + removed)::BIGINT AS lines FROM ({dated_writes}) GROUP BY ALL
    """


_DATED = """SELECT *, to_timestamp(ts / 1000)::DATE AS day
            FROM attempts JOIN contexts USING (context) WHERE took_effect"""
VIEWS = f"""
-- Each call once, whether or not it took effect. Typed text is preferred to an event about it.
-- Few calls have copies, so only those are ranked.
CREATE OR REPLACE VIEW attempts AS
WITH copied AS (
    SELECT call_id FROM typed GROUP BY call_id
    HAVING min(hash(context, ts, from_event)) <> max(hash(context, ts, from_event))),
later_copies AS (
    SELECT context, call_id, ts, from_event
    FROM typed SEMI JOIN copied USING (call_id) JOIN contexts USING (context)
    QUALIFY rank() OVER (
        PARTITION BY agent, call_id ORDER BY from_event, ts, log_started, log, context) > 1)
SELECT context, call_id, ts, part, channel, paths, added, removed, visible, counting_version,
       took_effect
FROM ({with_effect()}) ANTI JOIN later_copies USING (context, call_id, ts, from_event);

CREATE OR REPLACE VIEW log_days AS {log_days(_DATED)};
"""


def declare(table: Columns) -> str:
    return ", ".join(f'"{name}" {kind}' for name, kind in table.items())


def pack(names: Iterable[str], rows: Sequence[Sequence[object]]) -> bytes:
    """Rows as JSON columns, which DuckDB loads hundreds of times faster than row by row."""
    return orjson.dumps(dict(zip(names, zip(*rows, strict=True), strict=bool(rows))))


def unpack(table: Columns, packs: Iterable[bytes]) -> tuple[str, list[str]]:
    """A query that gives packed rows back, and its one parameter."""
    shape = orjson.dumps([{name: [kind] for name, kind in table.items()}]).decode()
    select = ", ".join(f'unnest(pack."{name}") AS "{name}"' for name in table)
    query = f"SELECT {select} FROM (SELECT unnest(from_json(?, '{shape}')) AS pack)"
    return query, [f"[{b','.join(packs).decode()}]"]


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
