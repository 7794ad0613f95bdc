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
from delegation.agents.adapter import MCP
from delegation.agents.rows import OUR_FAULT
from delegation.config.settings import exclusions
from delegation.counting.exclusions import REVIEW
from delegation.counting.kinds import kind_of
from delegation.counting.paths import normalize
from delegation.counting.writes import DIFF
from delegation.errors import UsageError
from delegation.history.projects import Place, Projects
from delegation.history.schema import ATTEMPTS, quoted
from delegation.queries import authors
from delegation.queries.authors import attributed
from delegation.queries.leads import LAUNCHES
from delegation.queries.rate import Selection, Totals, facts, totals
from delegation.queries.window import Window, Zone
from delegation.system import repository

if TYPE_CHECKING:
    from delegation.config.schema import Settings
    from delegation.history.store import Store

_DAY_MS = 86_400_000
# Every zone's days begin on a quarter of an hour.
SLOT_MS = 900_000
_MAX_ANCESTORS = 64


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
        authors.define(store, settings["roles"], self.projects)
        # A run's diff stands in only for a log, and that may turn up later.
        store.db.execute(f"""
            CREATE TEMP TABLE calls AS SELECT * EXCLUDE (digest) FROM ({ATTEMPTS})
            WHERE channel <> '{DIFF}' OR context IN (SELECT context FROM contexts AS run
                WHERE launch = '{DIFF}' AND NOT EXISTS (FROM contexts AS logged
                    WHERE logged.launch <> '{DIFF}' AND logged.cwd = run.cwd))
        """)
        self._define_files()
        # Views over a narrow table: copying each row's names would cost more than joining them.
        store.db.execute(f"""
            CREATE TEMP TABLE reviews AS
                SELECT agent, thread FROM calls JOIN authors USING (context)
                JOIN files USING (channel, paths, cwd)
                WHERE role = 'delegate' AND ts >= starts AND ts < ends
                    AND took_effect AND excluded = ''
                GROUP BY ALL HAVING bool_and(channel = 'inline' AND NOT visible);
            CREATE TEMP VIEW ledger AS
                SELECT * EXCLUDE (context, paths, is_review) REPLACE (
                    if(is_review AND excluded = '' AND channel = 'inline'
                        AND role IN ('delegate', 'unsupervised'), {quoted(REVIEW)}, excluded
                    ) AS excluded), added + removed AS lines
                FROM ({attributed("calls")}) JOIN files USING (channel, paths, cwd)
                LEFT JOIN (SELECT *, true AS is_review FROM reviews) USING (agent, thread);
            CREATE TEMP VIEW lines AS
                SELECT *, '' AS host FROM ledger WHERE took_effect AND excluded = ''
        """)
        self._load_signs()
        if with_tokens:
            self._define_tokens()

    @cached_property
    def host(self) -> str:
        import platform

        return platform.node() or "this machine"

    def _load_signs(self) -> None:
        """`sightings` has the signs that took effect, and `started` the agents that were run."""
        ((self.last_sign, has_faults, self.last_launch),) = self.store.rows(f"""
            SELECT coalesce(max(ts), -1), count_if(kind = '{OUR_FAULT}'),
                   (SELECT coalesce(max(ts), -1) FROM launches WHERE how <> '{MCP}') FROM signs
        """)
        lost = f"""
            SELECT log, tool, count(DISTINCT call_id), max(ts)
            FROM signs JOIN contexts USING (context) WHERE kind = '{OUR_FAULT}'
            GROUP BY ALL ORDER BY max(ts) DESC, log, tool
        """
        self.faults = self.store.records(LostCalls, lost) if has_faults else []
        if self.last_sign >= 0:
            self.store.db.execute(f"""
                CREATE TEMP TABLE sightings AS FROM ({attributed("signs")}) AS sign
                WHERE kind <> '{OUR_FAULT}' AND call_id NOT IN (SELECT call_id FROM calls)
                AND (needs = 0 OR EXISTS (FROM outcomes AS o WHERE o.agent = sign.agent
                    AND o.call_id = sign.call_id AND o.level >= sign.needs))
            """)
        if self.last_launch >= 0:
            launches = f"(FROM ({LAUNCHES}) WHERE how <> '{MCP}')"
            self.store.db.execute(f"""
                CREATE TEMP TABLE started AS FROM ({attributed(launches)}) WHERE role = 'supervisor'
            """)

    def _define_files(self) -> None:
        judge, roots = exclusions(self.settings).judge, self.projects.roots
        as_own = self.projects.as_own
        typed = self.store.rows(
            "SELECT DISTINCT channel, paths, cwd FROM calls JOIN contexts USING (context)"
        )
        files = []
        for channel, paths, cwd in typed:
            file, excluded = judge(
                channel, list(map(as_own, paths.split("\n"))), as_own(cwd), roots[cwd]
            )
            files.append((channel, paths, cwd, file, excluded, kind_of(file, roots[cwd])))
        self.store.define("files", "channel, paths, cwd, file, excluded, kind", files)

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
        # Format 1 may have a supervisor's lines and not its tokens.
        authors.define_watch(self.store, "token_watch", "context IN (SELECT context FROM replies)")
        self.store.db.execute(f"""
            CREATE TEMP TABLE tokens AS
            SELECT ts, reply_id AS call_id, agent, role, project, session, model, supervisor,
                   max(output) OVER same AS tokens, '' AS channel, '' AS file, '' AS kind,
                   '' AS host, verdict
            FROM ({attributed("replies", "token_watch")}) LEFT JOIN lineages USING (session)
            WINDOW same AS (PARTITION BY agent, reply_id,
                CASE WHEN agent IN {repeating} THEN coalesce(lineage, session) END)
            QUALIFY row_number() OVER (same ORDER BY ts, log_started, log, launch DESC) = 1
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
