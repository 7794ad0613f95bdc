"""Define the view `spending`: tokens and their price, by author and quarter of an hour."""

from delegation import agents, prices
from delegation.agents.adapter import MCP
from delegation.agents.rows import OUR_DENIAL, SUBAGENT_CALL
from delegation.config.settings import Settings
from delegation.counting.exclusions import BRIEF
from delegation.derived import authors
from delegation.derived.authors import SUPERVISION_MS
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

# With their earlier copies. `instead` is the model that would have replied but for a delegate.
_FRESH_REPLIES = """
    CREATE TEMP TABLE fresh_replies AS
    SELECT *, '' AS purpose, '' AS instead, false AS is_unsupervised
    FROM replies SEMI JOIN (FROM replies WHERE ts >= ?) USING (reply_id)
"""
_WITH_AUTHORS = "FROM fresh_replies JOIN authors USING (context) WHERE ts >= starts AND ts < ends"
_BY_DELEGATES = f"{_WITH_AUTHORS} AND role = 'delegate'"
# The calls that a supervisor made only because it was delegating. A subagent's has no id.
_DELEGATING_CALLS = f"""
    CREATE TEMP TABLE delegating_calls AS
    SELECT context, call_id, '{DENIED}' AS purpose, NULL::BIGINT AS opened FROM signs
        WHERE kind = '{OUR_DENIAL}' AND ts >= $1
    UNION ALL SELECT context, call_id, '{BRIEFS}', NULL FROM launches
        WHERE ts >= $1 AND (how <> '{MCP}' OR call_id IN (SELECT call_id FROM origins))
    UNION ALL SELECT context, split_part(call_id, '#', 1), '{BRIEFS}', NULL FROM ledger
        WHERE excluded = '{BRIEF}' AND ts >= $1
    UNION ALL SELECT DISTINCT main.context, '{SUBAGENT_CALL}', '{BRIEFS}', helper.log_started
        FROM authors AS main JOIN authors AS helper USING (session)
        WHERE helper.handoff = helper.thread AND helper.thread <> session
            AND helper.log_started >= $1
"""
_SET_PURPOSES = f"""
    UPDATE fresh_replies AS r SET purpose = found.purpose FROM (
        SELECT context, reply_id, max(d.purpose) AS purpose
        FROM (SELECT *, unnest(string_split(calls, ' ')) AS call_id FROM fresh_replies)
        JOIN delegating_calls AS d USING (context, call_id)
        WHERE coalesce(opened BETWEEN ts AND ts + {_SUBAGENT_MS}, true) GROUP BY ALL
    ) AS found WHERE r.context = found.context AND r.reply_id = found.reply_id
"""
_COPIED_REPLIES = """
    CREATE TEMP TABLE copied_replies AS FROM fresh_replies
    WHERE reply_id IN (SELECT reply_id FROM fresh_replies GROUP BY reply_id HAVING count(*) > 1)
"""
_REPEATING_IDS = [agent.name for agent in agents.every() if not agent.has_unique_reply_ids]
# A reply has the time and the author of its earliest copy, and the largest counts of any copy.
_MERGE_COPIES = f"""
    DELETE FROM fresh_replies WHERE reply_id IN (SELECT reply_id FROM copied_replies);
    INSERT INTO fresh_replies BY NAME
    SELECT min(ts) AS ts, arg_min(context, (ts, log_started, log, launch = '')) AS context,
           {", ".join(f"max({name}) AS {name}" for name in (*COUNTS, "speed", "purpose"))},
           '' AS instead, false AS is_unsupervised
    FROM copied_replies JOIN (FROM authors WHERE starts = 0) USING (context)
    GROUP BY agent, reply_id, if(agent IN {_REPEATING_IDS}, lineage, '') HAVING min(ts) >= {{since}}
"""
# With no hand-off to name the supervisor's model, it is that of the latest supervisor's call.
_SET_SUPERVISION = f"""
    WITH supervising AS (SELECT ts, max(model) AS latest_model FROM ({{calls}}) GROUP BY ts),
    periods AS ({authors.supervised_periods_sql("FROM supervising")}),
    found AS (
        SELECT DISTINCT context, r.ts, {authors.is_supervised_sql("r.ts")} AS is_supervised,
               coalesce(nullif(supervisor_model, ''), latest_model, '') AS model
        FROM ({_BY_DELEGATES}) AS r ASOF LEFT JOIN supervising USING (ts)
        LEFT JOIN periods ON shift = r.ts // {SUPERVISION_MS})
    UPDATE fresh_replies AS r
    SET is_unsupervised = NOT is_supervised, instead = if(is_supervised, found.model, '')
    FROM found WHERE r.context = found.context AND r.ts = found.ts
"""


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
        _define_fresh_replies(store, since)
        table.define(_totals(since))
    table.save(writes)
    store.db.execute("CREATE VIEW memory.spending AS " + table.rows("*, '' AS host"))


def _define_fresh_replies(store: Store, since: int) -> None:
    """Define each reply from that time on once, with its purpose and its supervision."""
    store.db.execute(_FRESH_REPLIES, [since])
    if store.value(_DELEGATING_CALLS, [since - REPLY_MS]):
        store.db.execute(_SET_PURPOSES)
    if store.value(_COPIED_REPLIES):
        store.db.execute(_MERGE_COPIES.format(since=since))
    if store.rows(f"SELECT 1 {_BY_DELEGATES} LIMIT 1"):
        # Format 1 may have a supervisor's lines and not its tokens.
        replied = f"SELECT context FROM replies WHERE ts >= {since - 3 * SUPERVISION_MS}"
        calls = authors.supervisor_calls_sql(since, f"context IN ({replied})")
        store.db.execute(_SET_SUPERVISION.format(calls=calls))


def _totals(since: int) -> str:
    """Return a query for the rows of `spending`."""
    keys = "agent, r.role, project, session, r.model, supervisor, handoff, verdict, instead"
    purpose = "if(r.role = 'supervisor', purpose, '')"
    return f"""
        SELECT min(ts) AS ts, {keys}, {purpose} AS purpose, count(*) AS replies,
               count_if(input::BIGINT + cache_read + cache_write = 0)::BIGINT AS bare_replies,
               {", ".join(f"sum({name})::BIGINT AS {name}" for name in COUNTS)},
               sum({_cost("own")}) AS cost, sum(output * own.output_price) AS output_cost,
               sum({_cost("theirs")}) AS cost_instead
        FROM (SELECT * REPLACE (if(is_unsupervised, 'unsupervised', role) AS role)
              {_WITH_AUTHORS}) AS r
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
