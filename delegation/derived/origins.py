"""Where each session's role comes from, if not from its own log: a hand-off, or its parent."""

from collections import defaultdict
from typing import NamedTuple

from delegation import agents
from delegation.agents.adapter import (
    DELEGATE,
    SUBAGENT,
    SUPERVISOR,
    TOP_TIER,
    AuthorTraits,
    cost_tier,
)
from delegation.derived.handoff_candidates import SESSIONS, HandoffCandidate, find
from delegation.gate.roles import Rules, role_of, role_when_handed_off
from delegation.history.projects import Projects
from delegation.history.store import Store

COLUMNS = """agent, session, inherited, how, supervisor, handoff, call_id, run, tool, verdict,
             supervisor_model"""
MAX_ANCESTORS = 64
# Of a run's rows. A verdict only ever moves from review to rejected, and from either to accepted.
LAST_VERDICT = "coalesce(min(nullif(runs.verdict, '')), '')"
_ANY_START = "SELECT 1 FROM launches UNION ALL SELECT 1 FROM runs LIMIT 1"
_FAMILIES = f"""SELECT session, parent, agent, model, subagent, launch, originator FROM ({SESSIONS})
                WHERE parent <> '' OR session IN (SELECT parent FROM contexts)"""


class RoleOrigin(NamedTuple):
    inherited: str = ""
    # The rest is empty unless a supervisor's session asked for it.
    how: str = ""
    supervisor: str = ""
    # The session that was handed off: itself, or the one whose sub-agent it is.
    handoff: str = ""
    call_id: str = ""
    run: str = ""
    tool: str = ""
    verdict: str = ""
    supervisor_model: str = ""


class _Family(NamedTuple):
    parent: str
    author: AuthorTraits


class RoleOrigins:
    """Works out each session's origin from the table `spans`, in the order that they began."""

    def __init__(self, store: Store, rules: Rules, projects: Projects) -> None:
        self._rules, self._projects = rules, projects
        self._handed_off: dict[tuple[str, str], RoleOrigin] = {}
        self._families: dict[tuple[str, str], _Family] = {}
        rows = store.rows("FROM kept_roles ORDER BY ALL")
        self._kept = {(agent, session): role for agent, session, role in rows}
        for session, parent, *author in store.rows(_FAMILIES):
            self._families[author[0], session] = _Family(parent, AuthorTraits(*author))
        by_session = defaultdict(list)
        for candidate in find(store) if store.rows(_ANY_START) else ():
            by_session[candidate.author.agent, candidate.session].append(candidate)
        verdicts = dict(store.rows(f"SELECT run, {LAST_VERDICT} FROM runs GROUP BY run"))
        for key, candidates in by_session.items():
            if origin := self._choose(candidates):
                self._handed_off[key] = origin._replace(verdict=verdicts.get(origin.run, ""))

    def rows(self) -> list[tuple[str, ...]]:
        """Return a row with the `COLUMNS` for each session that has an origin."""
        keys = {*self._handed_off, *self._families, *self._kept}
        return [(*key, *origin) for key in keys if (origin := self._of(*key)).inherited]

    def _of(self, agent: str, session: str, depth: int = 0) -> RoleOrigin:
        if origin := self._handed_off.get((agent, session)):
            return origin
        family = self._families.get((agent, session))
        parent = self._families.get((agent, family.parent)) if family else None
        if not (family and parent) or depth > MAX_ANCESTORS:
            return RoleOrigin(self._kept.get((agent, session), ""))
        above = self._of(agent, family.parent, depth + 1)
        role = role_of(parent.author, self._rules, above.inherited)
        if role == SUPERVISOR:
            return RoleOrigin(
                role, SUBAGENT, family.parent, session, supervisor_model=parent.author.model
            )
        return above._replace(inherited=role)

    def _choose(self, candidates: list[HandoffCandidate]) -> RoleOrigin | None:
        candidates = list(filter(self._is_believable, candidates))
        asked = [candidate for candidate in candidates if self._is_a_supervisors(candidate)]
        if not asked:
            runs = [candidate.run for candidate in candidates if candidate.run]
            is_kept = (
                bool(candidates)
                and (candidates[0].author.agent, candidates[0].session) in self._kept
            )
            return RoleOrigin(DELEGATE, run=runs[0]) if runs and not is_kept else None
        best = min(candidate.rank for candidate in asked)
        asked = [candidate for candidate in asked if candidate.rank == best]
        nearby = list(filter(self._is_in_project, asked))
        # Among several that are all elsewhere, any choice would be a guess.
        if not nearby and len({candidate.caller_session for candidate in asked}) > 1:
            return RoleOrigin(DELEGATE, run=asked[0].run) if asked[0].run else None
        candidate = min(
            nearby or asked,
            key=lambda candidate: (candidate.distance, candidate.caller_session, candidate.call_id),
        )
        model = candidate.caller.model if candidate.caller else ""
        role = role_when_handed_off(candidate.author, model)
        run = candidate.run or next((other.run for other in candidates if other.run), "")
        return RoleOrigin(
            role,
            candidate.how,
            candidate.caller_session,
            candidate.session,
            candidate.call_id,
            run,
            candidate.tool,
            "",
            model,
        )

    def _is_believable(self, candidate: HandoffCandidate) -> bool:
        agent = agents.get(candidate.author.agent)
        if candidate.is_sure or agent.is_started_by_program(candidate.author):
            return True
        # A Claude that is started from a shell inherits its caller's entrypoint.
        is_cheap = agent.supervises and cost_tier(candidate.author.model) < TOP_TIER
        return is_cheap and (bool(candidate.run) or self._is_in_project(candidate))

    def _is_a_supervisors(self, candidate: HandoffCandidate) -> bool:
        if not candidate.caller:
            return False
        inherited = self._of(candidate.caller.agent, candidate.caller_session).inherited
        return role_of(candidate.caller, self._rules, inherited) == SUPERVISOR

    def _is_in_project(self, candidate: HandoffCandidate) -> bool:
        return self._projects.name(candidate.cwd) == self._projects.name(candidate.caller_cwd)
