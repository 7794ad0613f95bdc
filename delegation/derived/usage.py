"""The view `spending`: tokens and their price, in totals by author and quarter of an hour."""

from __future__ import annotations

from contextlib import nullcontext
from typing import TYPE_CHECKING

from msgspec import Struct

from delegation import agents, prices
from delegation.agents.adapter import MCP
from delegation.agents.rows import OUR_DENIAL, SUBAGENT_CALL
from delegation.counting.exclusions import BRIEF
from delegation.derived import authors
from delegation.derived.incremental_table import IncrementalTable
from delegation.derived.manifest import REPLY_MS
from delegation.history.changes import NEVER
from delegation.queries.window import SLOT_MS

if TYPE_CHECKING:
    from collections.abc import Callable

    from delegation.config.schema import Settings
    from delegation.derived.manifest import CacheManifest, Kept
    from delegation.history.store import Store

BRIEFS, DENIED = "brief", "denied"
COUNTS = ("input", "cache_read", "cache_write", "long_cache_write", "output", "searches")

_SUBAGENT_MS = 600_000
_IS_FRESH = "reply_id IN (SELECT reply_id FROM fresh_replies)"
_TARIFFS = "model, speed, " + ", ".join(
    f"{name}_{'price DOUBLE' if name in COUNTS else 'is BIGINT'}"
    for name in prices.Tariff._fields[1:]
)


def refresh(
    store: Store,
    settings: Settings,
    manifest: CacheManifest,
    saves: bool,
    wait_for_lines: Callable[[], None],
) -> None:
    kept, (tariffs, are_new) = (
        manifest.usage,
        prices.tariffs(manifest.attribution.models, settings["prices"]),
    )
    recent = IncrementalTable(store, "usage", kept)
    kept.until = 0 if are_new else kept.until
    # Replies are only ever added, so a row's number tells whether it is new.
    added = f"FROM replies WHERE rowid >= {manifest.replies}"
    ((manifest.replies, first),) = store.rows(
        f"SELECT (SELECT count(*) FROM replies), coalesce(min(ts), {NEVER}) {added}"
    )
    kept.until = min(kept.until, first)
    if kept.until < NEVER:
        fresh = _define_fresh(store, kept, added)
        rows = [(model, *tariff) for model in fresh.models or tariffs for tariff in tariffs[model]]
        store.define("tariffs", _TARIFFS, rows)
        _define_totals(store, recent, fresh, manifest, wait_for_lines)
    wait_for_lines()
    if saves:
        recent.keep()
    store.db.execute("CREATE VIEW memory.spending AS " + recent.rows("*, '' AS host"))


class _Fresh(Struct):
    """What is known of the replies from `since` on, so that the query can leave the rest out."""

    since: int
    has_copies: bool
    has_delegates: bool
    starts_subagents: bool
    # Those whose prices are needed, or none for all.
    models: set[str]

    @property
    def calls_from(self) -> int:
        """No call that they made is earlier."""
        return self.since - REPLY_MS


def _define_totals(
    store: Store,
    recent: IncrementalTable,
    fresh: _Fresh,
    manifest: CacheManifest,
    wait_for_lines: Callable[[], None],
) -> None:
    """Only the lines tell which calls wrote briefs. There is seldom one to wait for."""
    if not fresh.has_copies and manifest.last_brief < fresh.calls_from:
        recent.define(_totals(fresh, with_briefs=False))
    wait_for_lines()
    if fresh.has_copies or manifest.last_brief >= fresh.calls_from:
        with store.joining_as_written() if fresh.has_copies else nullcontext():
            recent.define(_totals(fresh, with_briefs=True))


def _define_fresh(store: Store, kept: Kept, added: str) -> _Fresh:
    """An `added` reply that repeats a kept one moves `until` back to that."""
    has_copies = _select_fresh(store, kept)
    if has_copies and kept.until:
        first = store.value(f"SELECT min(ts) FROM replies WHERE {store.among('reply_id', added)}")
        if first is not None and first < kept.until:
            kept.until = first
            _select_fresh(store, kept)
    used = store.rows(f"""
        SELECT DISTINCT model, role = 'delegate', '{SUBAGENT_CALL}' IN calls
        FROM fresh_replies JOIN authors USING (context)
    """)
    has_delegates = any(is_delegate for _, is_delegate, _ in used)
    starts_subagents = any(starts_one for _, _, starts_one in used)
    # A copy can be another model's, and a delegate's reply is priced as its supervisor's too.
    models = set() if has_copies or has_delegates else {model for model, *_ in used}
    return _Fresh(kept.until, has_copies, has_delegates, starts_subagents, models)


def _select_fresh(store: Store, kept: Kept) -> bool:
    """Defines `fresh_replies`, and returns whether any may have a copy."""
    kept.until -= kept.until % SLOT_MS
    # In a table, so that DuckDB knows how few they are.
    store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE fresh_replies AS
        SELECT context, reply_id, ts, calls FROM replies WHERE ts >= {kept.until}
    """)
    if not kept.until:
        return True
    is_fresh = store.among("reply_id", "FROM fresh_replies")
    query = f"SELECT count(*) > count(DISTINCT reply_id) FROM replies WHERE {is_fresh}"
    return bool(store.value(query))


def _each_reply_once(fresh: _Fresh, with_briefs: bool) -> str:
    """At its earliest time, for that copy's author, with the largest counts that any copy has."""
    since, columns = fresh.since, f"ts, context, {', '.join(COUNTS)}, speed, purpose"
    purposes = f"LEFT JOIN ({_purposes(fresh, with_briefs)}) USING (context, reply_id)"
    if not fresh.has_copies:
        return f"SELECT {columns} FROM (FROM replies WHERE ts >= {since}) {purposes}"
    repeating = [agent.name for agent in agents.every() if not agent.has_unique_reply_ids]
    identity = f"agent, reply_id, if(agent IN {repeating}, lineage, '')"
    # Grouping takes a kilobyte for each, so only the few that may be copies are grouped.
    return f"""
        WITH asked AS NOT MATERIALIZED (
            SELECT *, hash({identity}) AS alike
            FROM (FROM replies WHERE {_IS_FRESH if since else "true"})
            JOIN (FROM authors WHERE starts = 0) USING (context) {purposes}),
        copied AS MATERIALIZED (SELECT alike FROM asked GROUP BY alike HAVING count(*) > 1)
        SELECT {columns} FROM asked ANTI JOIN copied USING (alike) WHERE ts >= {since}
        UNION ALL SELECT min(ts), arg_min(context, (ts, log_started, log, launch = '')),
               {", ".join(f"max({name})" for name in COUNTS)}, max(speed), max(purpose)
        FROM asked SEMI JOIN copied USING (alike) GROUP BY {identity} HAVING min(ts) >= {since}
    """


def _purposes(fresh: _Fresh, with_briefs: bool) -> str:
    """The replies that a supervisor would not have needed had it not been delegating."""
    briefs = f"""
        UNION ALL SELECT context, split_part(call_id, '#', 1), '{BRIEFS}' FROM ledger
        WHERE excluded = '{BRIEF}' AND ts >= {fresh.calls_from}
    """
    to_subagents = f"""
        UNION ALL SELECT made.context, reply_id, '{BRIEFS}'
        FROM made JOIN authors AS main USING (context) JOIN authors AS helper USING (session)
        WHERE call_id = '{SUBAGENT_CALL}' AND helper.handoff = helper.thread
            AND helper.thread <> session AND helper.log_started BETWEEN ts AND ts + {_SUBAGENT_MS}
    """
    return f"""
        WITH made AS (
            SELECT context, reply_id, ts, unnest(string_split(calls, ' ')) AS call_id
            FROM fresh_replies WHERE calls <> ''),
        needless AS (
            SELECT context, call_id, '{DENIED}' AS purpose FROM signs WHERE kind = '{OUR_DENIAL}'
            UNION ALL SELECT context, call_id, '{BRIEFS}' FROM launches
                WHERE how <> '{MCP}' OR call_id IN (SELECT call_id FROM origins)
            {briefs if with_briefs else ""})
        SELECT context, reply_id, max(purpose) AS purpose FROM (
            SELECT context, reply_id, purpose FROM made JOIN needless USING (context, call_id)
            {to_subagents if fresh.starts_subagents else ""}
        ) GROUP BY ALL
    """


def _priced_as(name: str, model: str, speed: str) -> str:
    minute, size = "ts // 60000 % 1440", "input::BIGINT + cache_read + cache_write"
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


def _with_supervisors(replies: str, since: int) -> str:
    """With their authors, and for a delegate's the model that would have replied `instead`."""
    # Format 1 may have a supervisor's lines and not its tokens.
    replied = f"SELECT context FROM replies WHERE ts >= {since - 3 * authors.SUPERVISION_MS}"
    moments = authors.supervisor_calls(since, f"context IN ({replied})")
    return f"""
        WITH moments AS (SELECT ts, max(model) AS latest_model FROM ({moments}) GROUP BY ts),
        untraced AS (
            SELECT DISTINCT ts FROM fresh_replies JOIN authors USING (context)
            WHERE role = 'delegate' AND supervisor_model = '')
        SELECT r.*, if(role = 'delegate',
                       coalesce(nullif(supervisor_model, ''), latest_model, ''), '') AS instead
        FROM ({authors.attributed(replies, f"({authors.supervised_periods('FROM moments')})")}) AS r
        LEFT JOIN (FROM untraced ASOF JOIN moments USING (ts)) USING (ts)
    """


def _totals(fresh: _Fresh, with_briefs: bool) -> str:
    replies = f"({_each_reply_once(fresh, with_briefs)})"
    if fresh.has_delegates:
        replied = _with_supervisors(replies, fresh.since)
        theirs, cost_instead = _priced_as("theirs", "instead", "''"), f"sum({_cost('theirs')})"
    else:
        replied = f"SELECT *, '' AS instead FROM ({authors.attributed(replies, None)})"
        theirs, cost_instead = "", "NULL::DOUBLE"
    keys = "agent, role, project, session, r.model, supervisor, handoff, verdict, instead"
    purpose = "if(role = 'supervisor', coalesce(r.purpose, ''), '')"
    return f"""
        SELECT min(ts) AS ts, {keys}, {purpose} AS purpose, count(*) AS replies,
               count_if(input::BIGINT + cache_read + cache_write = 0)::BIGINT AS bare_replies,
               {", ".join(f"sum({name})::BIGINT AS {name}" for name in COUNTS)},
               sum({_cost("own")}) AS cost, sum(output * own.output_price) AS output_cost,
               {cost_instead} AS cost_instead
        FROM ({replied}) AS r {_priced_as("own", "r.model", "r.speed")} {theirs}
        GROUP BY ts // {SLOT_MS}, {keys}, {purpose} {"" if fresh.since else "ORDER BY 1"}
    """
