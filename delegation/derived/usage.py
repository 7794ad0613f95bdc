"""Define the view `spending`: tokens and their price, by author and quarter of an hour."""

from delegation import agents, prices
from delegation.agents.adapter import MCP
from delegation.agents.rows import OUR_DENIAL, SUBAGENT_CALL
from delegation.config.settings import Settings
from delegation.counting.exclusions import BRIEF
from delegation.derived.authors import (
    SUPERVISION_MS,
    attribution_sql,
    supervised_periods_sql,
    supervisor_calls_sql,
)
from delegation.derived.incremental_table import CacheWrites, IncrementalTable
from delegation.derived.manifest import CacheManifest
from delegation.history.changes import NEVER
from delegation.history.store import Store

BRIEFS, DENIED = "brief", "denied"
COUNTS = ("input", "cache_read", "cache_write", "long_cache_write", "output", "searches")
# Every zone's days begin on a quarter of an hour.
SLOT_MS = 900_000
# The longest that a reply and its calls are taken to be apart.
REPLY_MS = 3_600_000

# The longest that a subagent takes to open its log.
_SUBAGENT_MS = 600_000
_TARIFFS = "model, speed, " + ", ".join(
    f"{name}_{'price DOUBLE' if name in COUNTS else 'is BIGINT'}"
    for name in prices.Tariff._fields[1:]
)


def refresh(store: Store, settings: Settings, manifest: CacheManifest, writes: CacheWrites) -> None:
    """Work out the totals that the cache lacks, and define the view."""
    tariffs, are_new = prices.tariffs(manifest.attribution.models, settings["prices"])
    # Replies are only ever added, so a row's number tells whether it is new.
    ((manifest.replies, first_changed),) = store.rows(f"""
        SELECT (SELECT count(*) FROM replies), coalesce(min(ts), {NEVER}) FROM replies
        SEMI JOIN (FROM replies WHERE rowid >= {manifest.replies}) USING (reply_id)
    """)
    manifest.usage.expire(0 if are_new else first_changed)
    table = IncrementalTable(store, "usage", manifest.usage)
    if table.stale_from < NEVER:
        since = manifest.usage.until = table.stale_from - table.stale_from % SLOT_MS
        store.define("tariffs", _TARIFFS, [(m, *tariff) for m in tariffs for tariff in tariffs[m]])
        store.db.execute(f"""
            CREATE TEMP TABLE fresh_replies AS {_replies_since(since)};
            CREATE TEMP TABLE single_replies AS {_each_reply_once(since)};
            DROP TABLE fresh_replies
        """)
        table.define(_totals(since))
    table.save(writes)
    store.db.execute("CREATE VIEW memory.spending AS " + table.rows("*, '' AS host"))


def _replies_since(since: int) -> str:
    """Return a query for the replies from that time on, with their earlier copies."""
    return f"FROM replies SEMI JOIN (FROM replies WHERE ts >= {since}) USING (reply_id)"


def _each_reply_once(since: int) -> str:
    """Return a query for each fresh reply once, with its `purpose`.

    It has the time and the author of its earliest copy, and the largest counts that any copy has.
    """
    repeating = [agent.name for agent in agents.every() if not agent.has_unique_reply_ids]
    identity = f"agent, reply_id, if(agent IN {repeating}, lineage, '')"
    # Grouping takes a kilobyte for each reply, so only the few that may be copies are grouped.
    return f"""
        WITH purposes AS ({_purposes(since)}),
        copied AS (SELECT reply_id FROM fresh_replies GROUP BY reply_id HAVING count(*) > 1),
        with_purpose AS NOT MATERIALIZED (
            FROM fresh_replies LEFT JOIN purposes USING (context, reply_id))
        SELECT ts, context, {", ".join(COUNTS)}, speed, purpose
        FROM with_purpose ANTI JOIN copied USING (reply_id)
        UNION ALL SELECT min(ts), arg_min(context, (ts, log_started, log, launch = '')),
               {", ".join(f"max({name})" for name in COUNTS)}, max(speed), max(purpose)
        FROM with_purpose SEMI JOIN copied USING (reply_id)
        JOIN (FROM authors WHERE starts = 0) USING (context)
        GROUP BY {identity} HAVING min(ts) >= {since}
    """


def _purposes(since: int) -> str:
    """Return a query for the replies that a supervisor needed only because it was delegating."""
    return f"""
        WITH calls_made AS (
            SELECT context, reply_id, ts, unnest(string_split(calls, ' ')) AS call_id
            FROM fresh_replies WHERE calls <> '' AND ts >= {since}),
        delegating_calls AS (
            SELECT context, call_id, '{DENIED}' AS purpose FROM signs WHERE kind = '{OUR_DENIAL}'
            UNION ALL SELECT context, call_id, '{BRIEFS}' FROM launches
                WHERE how <> '{MCP}' OR call_id IN (SELECT call_id FROM origins)
            UNION ALL SELECT context, split_part(call_id, '#', 1), '{BRIEFS}' FROM ledger
                WHERE excluded = '{BRIEF}' AND ts >= {since - REPLY_MS})
        SELECT context, reply_id, max(purpose) AS purpose FROM (
            SELECT context, reply_id, purpose
            FROM calls_made JOIN delegating_calls USING (context, call_id)
            UNION ALL SELECT calls_made.context, reply_id, '{BRIEFS}' FROM calls_made
            JOIN authors AS main USING (context) JOIN authors AS helper USING (session)
            WHERE call_id = '{SUBAGENT_CALL}' AND helper.handoff = helper.thread
                AND helper.thread <> session
                AND helper.log_started BETWEEN ts AND ts + {_SUBAGENT_MS}
        ) GROUP BY ALL
    """


def _totals(since: int) -> str:
    """Return a query for the rows of `spending`.

    A delegate's reply is also priced as one by the supervisor's model, which is named `instead`.
    """
    # Format 1 may have a supervisor's lines and not its tokens.
    has_tokens = (
        f"context IN (SELECT context FROM replies WHERE ts >= {since - 3 * SUPERVISION_MS})"
    )
    keys = "agent, role, project, session, r.model, supervisor, handoff, verdict, instead"
    purpose = "if(role = 'supervisor', coalesce(r.purpose, ''), '')"
    return f"""
        WITH supervising AS (
            SELECT ts, max(model) AS latest_model FROM ({supervisor_calls_sql(since, has_tokens)})
            GROUP BY ts),
        periods AS ({supervised_periods_sql("FROM supervising")}),
        with_no_handoff AS (
            SELECT DISTINCT ts FROM single_replies JOIN authors USING (context)
            WHERE role = 'delegate' AND supervisor_model = ''),
        with_supervisors AS (
            SELECT r.*, if(role = 'delegate',
                           coalesce(nullif(supervisor_model, ''), latest_model, ''), '') AS instead
            FROM ({attribution_sql("single_replies", "periods")}) AS r
            LEFT JOIN (FROM with_no_handoff ASOF JOIN supervising USING (ts)) USING (ts))
        SELECT min(ts) AS ts, {keys}, {purpose} AS purpose, count(*) AS replies,
               count_if(input::BIGINT + cache_read + cache_write = 0)::BIGINT AS bare_replies,
               {", ".join(f"sum({name})::BIGINT AS {name}" for name in COUNTS)},
               sum({_cost("own")}) AS cost, sum(output * own.output_price) AS output_cost,
               sum({_cost("theirs")}) AS cost_instead
        FROM with_supervisors AS r
        {_tariff_join("own", "r.model", "r.speed")} {_tariff_join("theirs", "instead", "''")}
        GROUP BY ts // {SLOT_MS}, {keys}, {purpose} {"" if since else "ORDER BY 1"}
    """


def _tariff_join(name: str, model: str, speed: str) -> str:
    """Return the join that finds a reply's tariff, under the given name."""
    minute, size = "ts // 60000 % 1440", "input::BIGINT + cache_read + cache_write"
    spans = (("ts", "starts", "ends"), (minute, "opens", "closes"), (size, "smallest", "too_large"))
    within = "".join(
        f" AND {x} >= {name}.{low}_is AND {x} < {name}.{high}_is" for x, low, high in spans
    )
    return (
        f"LEFT JOIN tariffs AS {name} ON {name}.model = {model} AND {name}.speed = {speed}{within}"
    )


def _cost(tariff: str) -> str:
    """Return the SQL for a reply's cost, in millionths of a dollar."""
    # An hour's cache write is also counted among all of them.
    counts = {name: name for name in COUNTS} | {
        "cache_write": "greatest(0, cache_write - long_cache_write)"
    }
    return " + ".join(f"{count} * {tariff}.{name}_price" for name, count in counts.items())
