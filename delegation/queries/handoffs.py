"""What each supervisor's session handed over, and why a session has its role."""

from typing import NamedTuple

from msgspec import Struct

from delegation.agents.adapter import SUBAGENT, AuthorTraits
from delegation.derived.authors import AUTHOR, with_launch_details_sql
from delegation.derived.origins import RoleOrigin
from delegation.errors import UsageError
from delegation.gate.roles import role_and_reason
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection
from delegation.queries.savings import dollars_sql


class Handoff(Struct):
    time: str
    supervisor_session: str
    delegate_session: str
    project: str
    agent: str
    model: str
    # `supervisor` where the work went to a model that is no cheaper.
    role: str
    how: str
    run: str | None
    verdict: str | None
    lines: int
    files: list[str]
    # In dollars at API prices.
    cost: float | None


class RoleLines(Struct):
    """Those of a session's threads that have one model and one role."""

    model: str
    subagent: bool
    role: str
    reason: str
    lines: int
    unsupervised_lines: int


class SessionEvidence(NamedTuple):
    id: str
    agent: str
    project: str
    # What its log says about who started it.
    launch: str
    originator: str
    parent: str
    origin: RoleOrigin
    parts: list[RoleLines]


def listed(ledger: Ledger, selection: Selection) -> list[Handoff]:
    """List hand-offs, newest first, with their sub-agents' lines and those after the window."""
    rows = ledger.store.rows(f"""
        WITH handed AS (
            SELECT agent, handoff, session, min(log_started) AS ts, max(supervisor) AS asked_by,
                   arg_min(project, length(cwd)) AS project, max(model) AS model,
                   arg_max(role, model) AS role
            FROM authors WHERE thread = handoff AND log_started >= starts AND log_started < ends
            GROUP BY ALL),
        work AS (
            SELECT agent, handoff, sum(lines)::BIGINT AS lines,
                   list(DISTINCT file ORDER BY file) FILTER (file <> '') AS files
            FROM lines WHERE handoff <> '' GROUP BY ALL),
        costs AS (
            SELECT agent, handoff, {dollars_sql()} AS cost FROM spending
            WHERE handoff <> '' GROUP BY ALL)
        SELECT ts, coalesce(origins.supervisor, asked_by), handed.handoff, project, handed.agent,
               model, role, coalesce(how, '{SUBAGENT}'), nullif(run, ''), nullif(verdict, ''),
               coalesce(lines, 0), coalesce(files, []), cost
        FROM handed LEFT JOIN work USING (agent, handoff) LEFT JOIN costs USING (agent, handoff)
        LEFT JOIN origins ON (origins.agent, origins.session) = (handed.agent, handed.handoff)
        WHERE {selection.sql()} ORDER BY ts DESC, handed.handoff
    """)
    return [Handoff(selection.window.zone.timestamp(ts / 1000), *rest) for ts, *rest in rows]


def explain_session(ledger: Ledger, part_of_id: str) -> SessionEvidence:
    store = ledger.store
    query = """
        SELECT session, agent, arg_min(project, length(cwd)), max(launch), max(originator),
               max(parent)
        FROM authors WHERE starts_with(session, $1) OR ends_with(session, $1)
        GROUP BY session, agent ORDER BY session <> $1 LIMIT 2
    """
    # A subagent's id begins with its session's.
    part_of_id = part_of_id.partition("/")[0]
    found = store.rows(query, [part_of_id])
    if not found:
        raise UsageError(f"no session {part_of_id!r}; `delegation report --by session` lists them")
    if len(found) > 1 and found[0][0] != part_of_id:
        raise UsageError(f"several sessions match {part_of_id!r}; give more of the id")
    name, agent, project, launch, originator, parent = found[0]
    query = "SELECT * EXCLUDE (agent, session) FROM origins WHERE session = ? AND agent = ?"
    origin = next(iter(store.records(RoleOrigin, query, [name, agent])), RoleOrigin())
    return SessionEvidence(
        name, agent, project, launch, originator, parent, origin, _parts(ledger, agent, name)
    )


def _parts(ledger: Ledger, agent: str, name: str) -> list[RoleLines]:
    its_own = "WHERE agent = $1 AND session = $2"
    query = f"""
        SELECT {AUTHOR}, sum(lines)::BIGINT, sum(if(role = 'unsupervised', lines, 0))::BIGINT
        FROM (SELECT {AUTHOR}, role, lines FROM {with_launch_details_sql("lines")} {its_own}
              UNION ALL SELECT {AUTHOR}, role, 0 FROM authors {its_own} AND thread = session)
        GROUP BY ALL ORDER BY subagent, model
    """
    parts: dict[tuple[str, bool, str, str], RoleLines] = {}
    for *fields, inherited, lines, unsupervised in ledger.store.rows(query, [agent, name]):
        author = AuthorTraits(*fields)
        key = (
            author.model,
            author.subagent,
            *role_and_reason(author, ledger.settings["roles"], inherited),
        )
        part = parts.setdefault(key, RoleLines(*key, 0, 0))
        part.lines += lines
        part.unsupervised_lines += unsupervised
    # Before its first reply a log names no model.
    named = [part for part in parts.values() if part.lines or part.model]
    return named or list(parts.values())
