"""The view `spending`: tokens and their price, in totals by author and quarter of an hour."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation import agents, prices
from delegation.agents.adapter import MCP
from delegation.agents.rows import OUR_DENIAL, SUBAGENT_CALL
from delegation.counting.exclusions import BRIEF
from delegation.history.changes import NEVER
from delegation.queries import authors
from delegation.queries.derived.recent import Recent
from delegation.queries.derived.stamp import REPLY_MS
from delegation.queries.window import SLOT_MS

if TYPE_CHECKING:
    from delegation.config.schema import Settings
    from delegation.history.store import Store
    from delegation.queries.derived.stamp import Stamp

BRIEFS, DENIED = "brief", "denied"
COUNTS = ("input", "cache_read", "cache_write", "long_cache_write", "output", "searches")

_SUBAGENT_MS = 600_000
_TARIFFS = "model, speed, " + ", ".join(
    f"{name}_{'price DOUBLE' if name in COUNTS else 'is BIGINT'}"
    for name in prices.Tariff._fields[1:]
)


def refresh(store: Store, settings: Settings, stamp: Stamp, saves: bool) -> None:
    kept, (tariffs, are_new) = stamp.usage, prices.tariffs(stamp.cast.models, settings["prices"])
    recent = Recent(store, "spent", "usage", kept)
    kept.until = 0 if are_new else kept.until
    # Replies are only ever added, so a row's number tells whether it is new.
    known, stamp.replies = stamp.replies, store.value("SELECT count(*) FROM replies")
    if kept.until and stamp.replies > known:
        first = store.value(f"""
            CREATE TEMP TABLE added_replies AS SELECT reply_id FROM replies WHERE rowid >= {known};
            SELECT min(ts) FROM replies SEMI JOIN added_replies USING (reply_id)
        """)
        kept.until = min(kept.until, first)
    if kept.until < NEVER:
        kept.until -= kept.until % SLOT_MS
        store.define(
            "tariffs", _TARIFFS, [(model, *t) for model in tariffs for t in tariffs[model]]
        )
        # In a table, so that DuckDB knows how few they are.
        fresh = f"SELECT context, reply_id, ts, calls FROM replies WHERE ts >= {kept.until}"
        store.db.execute(f"CREATE TEMP TABLE fresh_replies AS {fresh}")
    recent.define(_totals(kept.until))
    if saves:
        recent.keep()
    store.db.execute("CREATE TEMP VIEW spending AS SELECT *, '' AS host FROM spent")


def _each_reply_once(since: int) -> str:
    """At its earliest time, for that copy's author, with the largest counts that any copy has."""
    ids = "reply_id IN (SELECT reply_id FROM fresh_replies)" if since else "true"
    repeating = [agent.name for agent in agents.every() if not agent.has_unique_reply_ids]
    return f"""
        SELECT min(ts) AS ts, arg_min(context, (ts, log_started, log, launch = '')) AS context,
               {", ".join(f"max({name})::BIGINT AS {name}" for name in COUNTS)},
               max(speed) AS speed, max(purpose) AS purpose
        FROM (FROM replies WHERE {ids}) JOIN (FROM authors WHERE starts = 0) USING (context)
        LEFT JOIN ({_purposes(since)}) USING (context, reply_id)
        GROUP BY agent, reply_id, if(agent IN {repeating}, lineage, '') HAVING min(ts) >= {since}
    """


def _purposes(since: int) -> str:
    """The replies that a supervisor would not have needed had it not been delegating."""
    start = since - REPLY_MS
    return f"""
        WITH made AS (
            SELECT context, reply_id, ts, unnest(string_split(calls, ' ')) AS call_id
            FROM fresh_replies WHERE calls <> ''),
        needless AS (
            SELECT context, call_id, '{DENIED}' AS purpose FROM signs WHERE kind = '{OUR_DENIAL}'
            UNION ALL SELECT context, call_id, '{BRIEFS}' FROM launches
                WHERE how <> '{MCP}' OR call_id IN (SELECT call_id FROM origins)
            UNION ALL SELECT context, split_part(call_id, '#', 1), '{BRIEFS}' FROM ledger
                WHERE excluded = '{BRIEF}' AND ts >= {start})
        SELECT context, reply_id, max(purpose) AS purpose FROM (
            SELECT context, reply_id, purpose FROM made JOIN needless USING (context, call_id)
            UNION ALL SELECT made.context, reply_id, '{BRIEFS}'
            FROM made JOIN authors AS main USING (context) JOIN authors AS helper USING (session)
            WHERE call_id = '{SUBAGENT_CALL}' AND helper.handoff = helper.thread
                AND helper.thread <> session
                AND helper.log_started BETWEEN ts AND ts + {_SUBAGENT_MS}
        ) GROUP BY ALL
    """


def _priced_as(name: str, model: str, speed: str) -> str:
    minute, size = "ts // 60000 % 1440", "input + cache_read + cache_write"
    spans = (("ts", "starts", "ends"), (minute, "opens", "closes"), (size, "smallest", "too_large"))
    within = "".join(
        f" AND {x} >= {name}.{low}_is AND {x} < {name}.{high}_is" for x, low, high in spans
    )
    return (
        f"LEFT JOIN tariffs AS {name} ON {name}.model = {model} AND {name}.speed = {speed}{within}"
    )


def _cost(tariff: str) -> str:
    """In millionths of a dollar. An hour's cache write is also counted among all of them."""
    counts = {name: name for name in COUNTS} | {
        "cache_write": "greatest(0, cache_write - long_cache_write)"
    }
    return " + ".join(f"{count} * {tariff}.{name}_price" for name, count in counts.items())


def _totals(since: int) -> str:
    # Format 1 may have a supervisor's lines and not its tokens.
    replied = f"SELECT context FROM replies WHERE ts >= {since - 3 * authors.WATCH_MS}"
    moments = authors.moments(since, f"context IN ({replied})")
    replies = authors.attributed(
        f"({_each_reply_once(since)})", f"({authors.watch('FROM moments')})"
    )
    keys = "agent, role, project, session, r.model, supervisor, handoff, verdict, instead, purpose"
    return f"""
        WITH moments AS (SELECT ts, max(model) AS latest_model FROM ({moments}) GROUP BY ts),
        replied AS (
            SELECT r.* REPLACE (if(role = 'supervisor', coalesce(purpose, ''), '') AS purpose),
                   if(role = 'delegate',
                      coalesce(nullif(supervisor_model, ''), latest_model, ''), '') AS instead
            FROM ({replies}) AS r ASOF LEFT JOIN moments ON r.ts >= moments.ts)
        SELECT min(ts) AS ts, {keys}, count(*) AS replies,
               count_if(input + cache_read + cache_write = 0)::BIGINT AS bare_replies,
               {", ".join(f"sum({name})::BIGINT AS {name}" for name in COUNTS)},
               sum({_cost("own")}) AS cost, sum(output * own.output_price) AS output_cost,
               sum({_cost("theirs")}) AS cost_instead
        FROM replied AS r {_priced_as("own", "r.model", "r.speed")}
            {_priced_as("theirs", "instead", "''")}
        GROUP BY ts // {SLOT_MS}, {keys}
    """
