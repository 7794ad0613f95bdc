"""Each session beside every call that may have started it."""

from typing import NamedTuple

from delegation import agents
from delegation.agents.adapter import COMMAND, MCP, RUN, AuthorTraits
from delegation.history.schema import IS_NUMBERED
from delegation.history.store import Store

AFTER_COMMAND_MS = 120_000
# A log's first record can be stamped a moment before the run's own start is.
_RUN_SLACK_MS = 2000

# A subagent that has no session id but its parent's.
IS_HELPER = f"subagent AND agent IN {[a.name for a in agents.every() if a.subagents_share_session]}"
# Each session once. Its model is the one that it began on, where that is known.
SESSIONS = f"""
    SELECT agent, session, min(log_started) AS started, arg_min(cwd, length(cwd)) AS cwd,
           coalesce(any_value(first_model), max(model)) AS model, bool_and(subagent) AS subagent,
           max(launch) AS launch, max(originator) AS originator, max(parent) AS parent,
           list(DISTINCT log) AS logs
    FROM contexts LEFT JOIN (
        SELECT session, arg_min(model, ts) AS first_model FROM main_models GROUP BY ALL
    ) USING (session)
    WHERE NOT ({IS_HELPER}) GROUP BY agent, session
"""
# A fork repeats its parent's calls at a later time, and a refused call starts nothing.
LAUNCHES = f"""
    SELECT launches.*, reached FROM launches JOIN contexts USING (context) LEFT JOIN (
        SELECT agent, call_id, digest, max(level) AS reached FROM outcomes
        SEMI JOIN launches USING (call_id) GROUP BY ALL
    ) USING (agent, call_id, digest) WHERE coalesce(reached, 1) > 0
    QUALIFY {IS_NUMBERED} OR session = first(session) OVER (
        PARTITION BY call_id, digest ORDER BY ts, log_started, log)
"""
_IN_RUNS = f"""
    SELECT agent, s.session, run, r.ts, caller, bool_or(s.session = r.session) AS is_sure
    FROM (SELECT *, unnest(logs) AS log FROM sessions) AS s JOIN runs AS r USING (log)
    WHERE started >= r.ts - {_RUN_SLACK_MS} AND r.session IN ('', s.session)
    GROUP BY ALL HAVING max(r.ended) = 0 OR min(started) <= max(r.ended)
"""
# The caller's context is that of its nearest call until then, which tells its model and folder.
_FROM_CALLERS = f"""
    SELECT r.agent, r.session, 1 AS rank, '{RUN}' AS how, is_sure, run, '' AS call_id,
           '' AS tool, r.ts,
           arg_min(c.context, (a.ts IS NULL, abs(a.ts - r.ts), c.model = '', c.context)) AS context
    FROM in_runs AS r LEFT JOIN contexts AS c ON c.session = caller AND NOT c.subagent
    LEFT JOIN activity AS a ON a.context = c.context AND a.ts <= r.ts + {AFTER_COMMAND_MS}
    GROUP BY r.agent, r.session, is_sure, run, r.ts, caller
"""
# Not every client tells its commands the session's id.
_FROM_RUN_COMMANDS = f"""
    SELECT agent, session, 1, how, is_sure, run, call_id, '', l.ts, context
    FROM in_runs AS r JOIN launched AS l
    ON how = '{RUN}' AND caller = '' AND r.ts BETWEEN l.ts AND l.ts + {AFTER_COMMAND_MS}
"""
_FROM_BRIDGES = """
    SELECT agent, session, 2, how, true, '', call_id, program, ts, context
    FROM sessions JOIN launched ON named = md5(session) AND started BETWEEN ts AND ended
"""
_FROM_COMMANDS = f"""
    SELECT agent, session, 3, if(how = '{RUN}', how, '{COMMAND}'), false, '', call_id, '', ts,
           context
    FROM sessions JOIN (
        SELECT *, ts // {AFTER_COMMAND_MS} + unnest([0, 1]) AS slot FROM launched
        WHERE how <> '{MCP}'
    ) ON program = agent AND slot = started // {AFTER_COMMAND_MS}
        AND started BETWEEN ts AND ts + {AFTER_COMMAND_MS}
"""
_CANDIDATES = f"""
    WITH sessions AS MATERIALIZED (
        FROM ({SESSIONS}) WHERE parent NOT IN (SELECT session FROM contexts)),
    launched AS MATERIALIZED ({LAUNCHES}), in_runs AS ({_IN_RUNS}),
    candidates AS ({_FROM_CALLERS} UNION ALL {_FROM_RUN_COMMANDS}
              UNION ALL {_FROM_BRIDGES} UNION ALL {_FROM_COMMANDS})
    SELECT (s.agent, s.model, s.subagent, s.launch, s.originator),
           (c.agent, c.model, c.subagent, c.launch, c.originator, c.main_model),
           s.session, s.cwd, coalesce(c.session, ''), coalesce(c.cwd, ''),
           rank, how, is_sure, run, call_id, tool, abs(started - candidates.ts)
    FROM candidates JOIN sessions AS s USING (agent, session)
    LEFT JOIN spans AS c ON c.context = candidates.context
        AND candidates.ts >= starts AND candidates.ts < ends
    WHERE c.session IS DISTINCT FROM s.session ORDER BY started, s.session
"""


class HandoffCandidate(NamedTuple):
    author: AuthorTraits
    # None for a run from no session that we know.
    caller: AuthorTraits | None
    session: str
    cwd: str
    caller_session: str
    caller_cwd: str
    # Of the evidence, the best being 1.
    rank: int
    how: str
    # Whether the session's id was given.
    is_sure: bool
    run: str
    call_id: str
    # For an MCP call.
    tool: str
    # In milliseconds.
    distance: int


def find(store: Store) -> list[HandoffCandidate]:
    """List the candidates in the order in which the sessions began. Needs the table `spans`."""
    return [
        HandoffCandidate(AuthorTraits(*author), AuthorTraits(*caller) if caller[0] else None, *rest)
        for author, caller, *rest in store.rows(_CANDIDATES)
    ]
