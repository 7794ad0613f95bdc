"""The history with today's policy applied: each write with its role, project and exclusion.

The rules run in Python on the distinct authors and paths, and are joined back in SQL.
"""

from __future__ import annotations

import os
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from delegation import agents
from delegation.agents.adapter import Author
from delegation.agents.rows import OUR_FAULT
from delegation.config.settings import exclusions
from delegation.counting.paths import normalize
from delegation.errors import UsageError
from delegation.gate.roles import role_of
from delegation.history.projects import Place, Projects
from delegation.history.schema import ATTEMPTS
from delegation.queries.rate import Selection, Totals, facts, totals
from delegation.queries.window import Window, Zone
from delegation.system import repository

if TYPE_CHECKING:
    from delegation.config.schema import Settings
    from delegation.history.store import Store

_AUTHOR = "agent, model, subagent, launch, originator, main_model, parent, kept_role"
_DAY_MS = 86_400_000
# Every zone's days begin on a quarter of an hour.
SLOT_MS = 900_000
_MAX_ANCESTORS = 64


def attributed(table: str) -> str:
    """A query for rows that have a context and a time, with their author, role and project."""
    return f"""
        SELECT r.*, authors.* EXCLUDE (context, starts, ends) FROM {table} AS r
        JOIN authors ON r.context = authors.context AND r.ts >= starts AND r.ts < ends
    """


class LostCalls(Struct):
    """Those of one log that one fault of ours kept from being counted."""

    path: str
    what: str
    calls: int
    # In milliseconds.
    latest: int


class Ledger:
    """Defines the view `ledger` of all typed writes, and `lines` of those that count.

    Making it needs the history's file. Asking it, any number of times, does not.
    """

    def __init__(self, store: Store, settings: Settings, with_tokens: bool = False) -> None:
        self.store = store
        self.settings = settings
        self.projects = Projects(store.records(Place, "FROM places"))
        self._define_authors()
        store.db.execute(f"CREATE TEMP TABLE calls AS SELECT * EXCLUDE (digest) FROM ({ATTEMPTS})")
        self._define_files()
        # Views over a narrow table: copying each row's names would cost more than joining them.
        store.db.execute(f"""
            CREATE TEMP VIEW ledger AS
            SELECT * EXCLUDE (context, paths), added + removed AS lines
            FROM ({attributed("calls")}) JOIN files USING (channel, paths, cwd);
            CREATE TEMP VIEW lines AS
            SELECT *, '' AS host FROM ledger WHERE took_effect AND excluded = ''
        """)
        self._load_signs()
        # When the supervisor's first log began, and the first one whose tokens were counted.
        self.first_supervisor_log = {"lines": self._first_supervisor_log("true")}
        if with_tokens:
            self._define_tokens()
            has_tokens = "context IN (SELECT context FROM replies)"
            self.first_supervisor_log["tokens"] = self._first_supervisor_log(has_tokens)

    @cached_property
    def host(self) -> str:
        import platform

        return platform.node() or "this machine"

    def _first_supervisor_log(self, condition: str) -> int | None:
        supervisors = [agent.name for agent in agents.every() if agent.supervises]
        started: int | None = self.store.value(f"""
            SELECT min(log_started) FROM authors
            WHERE (agent IN {supervisors} OR role = 'supervisor') AND {condition}
        """)
        return started

    def _load_signs(self) -> None:
        query = f"SELECT coalesce(max(ts), -1), count_if(kind = '{OUR_FAULT}') FROM signs"
        ((self.last_sign, has_faults),) = self.store.rows(query)
        lost = f"""
            SELECT log, tool, count(DISTINCT call_id), max(ts)
            FROM signs JOIN contexts USING (context) WHERE kind = '{OUR_FAULT}'
            GROUP BY ALL ORDER BY max(ts) DESC, log, tool
        """
        self.faults = self.store.records(LostCalls, lost) if has_faults else []

    def _define_authors(self) -> None:
        """A row per context, and for a subagent one per model that its main thread has had."""
        self.store.db.execute(f"""
            CREATE TEMP VIEW spans AS
            WITH changes AS (
                SELECT session, ts, max(model) AS main_model FROM main_models
                WHERE session IN (SELECT session FROM contexts WHERE subagent) GROUP BY ALL),
            periods AS (
                SELECT session, true AS subagent, main_model, ts AS starts,
                       lead(ts) OVER (PARTITION BY session ORDER BY ts) AS ends
                FROM (FROM changes UNION ALL SELECT DISTINCT session, 0, '' FROM changes))
            SELECT contexts.* EXCLUDE (forked_from), coalesce(main_model, '') AS main_model,
                   coalesce(starts, 0) AS starts, coalesce(ends, {1 << 62}) AS ends,
                   coalesce(kept_role, '') AS kept_role
            FROM contexts LEFT JOIN periods USING (session, subagent) LEFT JOIN (
                SELECT agent, session, max(role) AS kept_role FROM kept_roles GROUP BY ALL
            ) USING (agent, session)
        """)
        authors = self.store.rows(f"SELECT DISTINCT {_AUTHOR} FROM spans")
        roles = [(*author, self._role(author)) for author in authors]
        self.store.define(
            "roles", _AUTHOR.replace("subagent", "subagent BOOLEAN") + ", role", roles
        )
        folders = [(cwd, self.projects.name(cwd)) for cwd in self.projects.roots]
        self.store.define("folders", "cwd, project", folders)
        self.store.db.execute(f"""
            CREATE TEMP TABLE authors AS
            FROM spans JOIN roles USING ({_AUTHOR}) JOIN folders USING (cwd);
            DROP VIEW spans
        """)

    def _role(self, fields: tuple[str, ...], depth: int = 0) -> str:
        agent, model, subagent, launch, originator, main_model, parent, kept_role = fields
        above = self._parents.get((agent, parent)) if parent and depth < _MAX_ANCESTORS else None
        author = Author(agent, model, bool(subagent), launch, originator, main_model)
        return role_of(
            author, self.settings["roles"], self._role(above, depth + 1) if above else kept_role
        )

    @cached_property
    def _parents(self) -> dict[tuple[str, str], tuple[str, ...]]:
        rows = self.store.rows(f"""
            SELECT session, {_AUTHOR} FROM spans
            WHERE session IN (SELECT parent FROM contexts)
            ORDER BY model <> '', log_started DESC, context
        """)
        return {(row[1], row[0]): row[1:] for row in rows}

    def _define_files(self) -> None:
        judge, roots = exclusions(self.settings).judge, self.projects.roots
        typed = self.store.rows(
            "SELECT DISTINCT channel, paths, cwd FROM calls JOIN contexts USING (context)"
        )
        files = [
            (channel, paths, cwd, *judge(channel, paths.split("\n"), cwd, roots[cwd]))
            for channel, paths, cwd in typed
        ]
        self.store.define("files", "channel, paths, cwd, file, excluded", files)

    def _define_tokens(self) -> None:
        """The table `tokens` holds each reply once, with its role and output tokens."""
        links = dict(
            self.store.rows(
                "SELECT DISTINCT session, coalesce(nullif(forked_from, ''), parent) AS origin"
                " FROM contexts WHERE origin <> '' ORDER BY ALL"
            )
        )
        lineages = []
        for session, ancestor in links.items():
            for _ in range(_MAX_ANCESTORS):
                ancestor = links.get(ancestor, ancestor)
            lineages.append((session, ancestor))
        repeating = [agent.name for agent in agents.every() if not agent.has_unique_reply_ids]
        self.store.define("lineages", "session, lineage", lineages)
        self.store.db.execute(f"""
            CREATE TEMP TABLE tokens AS
            SELECT ts, reply_id AS call_id, agent, role, project, session, model,
                   max(output) OVER same AS tokens, '' AS channel, '' AS file, '' AS host
            FROM ({attributed("replies")}) LEFT JOIN lineages USING (session)
            WINDOW same AS (PARTITION BY agent, reply_id,
                CASE WHEN agent IN {repeating} THEN coalesce(lineage, session) END)
            QUALIFY row_number() OVER (same ORDER BY ts, log_started, log) = 1
        """)

    def define_days(self, source: str, zone: Zone) -> str:
        """Return `source` with a `day` column."""
        utc_days = self.store.rows(f"SELECT DISTINCT ts // {_DAY_MS} FROM ({source})")
        numbers = {number + step for (number,) in utc_days for step in (-1, 0, 1)}
        days = [date(1970, 1, 1) + timedelta(days=number) for number in numbers]
        spans = [(day.isoformat(), zone.start(day), zone.end(day)) for day in days]
        self.store.define("calendar", "day DATE, starts BIGINT, ends BIGINT", spans)
        slots = f"SELECT day, unnest(range(starts // {SLOT_MS}, ends // {SLOT_MS})) AS slot"
        return f"FROM ({source}) JOIN ({slots} FROM calendar) ON ts // {SLOT_MS} = slot"

    def select(self, window: Window, project: str | None = None) -> Selection:
        return Selection(
            window, self.project_named(project, self.projects.names()) if project else None
        )

    def totals(self, selection: Selection, metric: str = "lines") -> Totals:
        query = f"SELECT {totals()} FROM ({facts(metric, selection)})"
        return self.store.records(Totals, query)[0]

    def project_named(self, name_or_path: str, names: list[str]) -> str:
        """The one of these projects that a name or a path means."""
        if name_or_path in names:
            return name_or_path
        path = os.path.abspath(os.path.expanduser(name_or_path))
        for folder in (normalize(name_or_path), normalize(path), repository.root_of(path)):
            if name := self.projects.name(folder):
                return name
        if os.path.isdir(path):
            # A real folder with no history yet: an empty report is the right answer.
            return repository.root_of(path)
        alike = [name for name in names if name.rpartition("/")[2] == name_or_path]
        choices = ", ".join((alike or names)[:12]) or "none yet"
        problem = "several projects are named" if alike else "no project is named"
        raise UsageError(f"{problem} {name_or_path!r}; give a path or one of: {choices}")
