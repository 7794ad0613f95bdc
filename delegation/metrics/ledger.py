"""The history with today's policy applied: each write with its role, project and exclusion.

The rules run in Python on the distinct authors and paths, and are joined back in SQL.
"""

from __future__ import annotations

import os
import platform
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from delegation.counting.paths import normalize
from delegation.errors import UsageError
from delegation.history.places import Projects
from delegation.metrics.rate import Selection
from delegation.metrics.window import Window, Zone
from delegation.policy.roles import Author, role_of
from delegation.state import repository
from delegation.state.settings import exclusions

if TYPE_CHECKING:
    from delegation.history.store import Store
    from delegation.state.schema import Settings

_AUTHOR = "agent, model, subagent, launch, originator, main_model, parent"
_DAY_MS = 86_400_000
# Every zone's days begin on a quarter of an hour.
_SLOT_MS = 900_000
_MAX_ANCESTORS = 64


class Ledger:
    """Defines the temporary table `ledger`, and the view `lines` of those rows that count."""

    def __init__(self, store: Store, settings: Settings, with_tokens: bool = False) -> None:
        self.store = store
        self.settings = settings
        self.host = platform.node() or "this machine"
        self.projects = Projects(store.rows("FROM places"))
        folders = [(cwd, self.projects.name(cwd)) for cwd in self.projects.roots]
        store.define("folders", "cwd, project", folders)
        attempts = self._attribute("attempts", "FROM attempts")
        self._define_files()
        store.db.execute(f"""
            CREATE OR REPLACE TEMP TABLE ledger AS
            SELECT ts, call_id, part, agent, role, project, session, parent, model, subagent,
                   launch, originator, channel, file, added, removed, added + removed AS lines,
                   visible, excluded, took_effect, answered, log, cwd, counting_version
            FROM ({attempts}) JOIN files USING (channel, paths, cwd);
            DROP TABLE authored_attempts;
            CREATE OR REPLACE TEMP VIEW lines AS
            SELECT *, '' AS host FROM ledger WHERE took_effect AND excluded = ''
        """)
        # When Claude's first log began, and its first one whose tokens were counted.
        self.first_claude_log = {"lines": self._first_claude_log("true")}
        if with_tokens:
            self._define_tokens()
            has_tokens = "context IN (SELECT context FROM replies)"
            self.first_claude_log["tokens"] = self._first_claude_log(has_tokens)

    def _first_claude_log(self, condition: str) -> int | None:
        query = f"SELECT min(log_started) FROM contexts WHERE agent = 'claude' AND {condition}"
        started: int | None = self.store.rows(query)[0][0]
        return started

    def _attribute(self, name: str, rows: str) -> str:
        """Return a query for `rows`, which have a time and a context, with role and project."""
        self.store.db.execute(f"""
            CREATE OR REPLACE TEMP TABLE authored_{name} AS
            SELECT r.*, CASE WHEN r.subagent THEN coalesce(m.model, '') ELSE '' END AS main_model
            FROM ({rows}) AS r ASOF LEFT JOIN
                (SELECT session, ts, max(model) AS model FROM main_models GROUP BY ALL) AS m
                ON r.session = m.session AND r.ts >= m.ts
        """)
        authors = self.store.rows(f"SELECT DISTINCT {_AUTHOR} FROM authored_{name}")
        roles = [(*author, self._role(author)) for author in authors]
        declaration = _AUTHOR.replace("subagent", "subagent BOOLEAN") + ", role"
        self.store.define(f"roles_{name}", declaration, roles)
        return f"FROM authored_{name} JOIN roles_{name} USING ({_AUTHOR}) JOIN folders USING (cwd)"

    def _role(self, fields: tuple[str, ...], depth: int = 0) -> str:
        agent, model, subagent, launch, originator, main_model, parent = fields
        above = self._parents.get((agent, parent)) if parent and depth < _MAX_ANCESTORS else None
        author = Author(agent, model, bool(subagent), launch, originator, main_model)
        return role_of(
            author, self.settings["roles"], self._role(above, depth + 1) if above else ""
        )

    @cached_property
    def _parents(self) -> dict[tuple[str, str], tuple[str, ...]]:
        rows = self.store.rows(f"""
            SELECT session, {_AUTHOR} FROM (SELECT *, '' AS main_model FROM contexts)
            WHERE session IN (SELECT parent FROM contexts)
            ORDER BY model <> '', log_started DESC, context
        """)
        return {(row[1], row[0]): row[1:] for row in rows}

    def _define_files(self) -> None:
        judge, roots = exclusions(self.settings).judge, self.projects.roots
        typed = self.store.rows("SELECT DISTINCT channel, paths, cwd FROM authored_attempts")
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
        self.store.define("lineages", "session, lineage", lineages)
        replies = self._attribute(
            "replies",
            """
            SELECT replies.* REPLACE (max(tokens) OVER same AS tokens), contexts.* EXCLUDE (context)
            FROM replies JOIN contexts USING (context) LEFT JOIN lineages USING (session)
            WINDOW same AS (PARTITION BY agent, reply_id,
                CASE WHEN agent = 'codex' THEN coalesce(lineage, session) END)
            QUALIFY row_number() OVER (same ORDER BY ts, log_started, log) = 1
            """,
        )
        self.store.db.execute(f"""
            CREATE OR REPLACE TEMP TABLE tokens AS
            SELECT ts, reply_id AS call_id, agent, role, project, session, model, tokens,
                   '' AS channel, '' AS file, '' AS host
            FROM ({replies});
            DROP TABLE authored_replies
        """)

    def attributed_signs(self, since: int) -> str:
        """A query for the signs of drift and of a spent quota, or nothing if there are none."""
        signs = f"""
            SELECT signs.*, contexts.* EXCLUDE (context) FROM signs JOIN contexts USING (context)
            WHERE ts >= {since} AND (needs = 0 OR EXISTS (
                FROM outcomes AS o WHERE (o.agent, o.call_id) = (contexts.agent, signs.call_id)
                AND o.level >= needs))
        """
        any_signs = self.store.rows(f"FROM signs WHERE ts >= {since} LIMIT 1")
        return self._attribute("signs", signs) if any_signs else ""

    def define_days(self, source: str, zone: Zone) -> str:
        """Return `source` with a `day` column."""
        utc_days = self.store.rows(f"SELECT DISTINCT ts // {_DAY_MS} FROM ({source})")
        numbers = {number + step for (number,) in utc_days for step in (-1, 0, 1)}
        days = [date(1970, 1, 1) + timedelta(days=number) for number in numbers]
        spans = [(day.isoformat(), zone.start(day), zone.end(day)) for day in days]
        self.store.define("calendar", "day DATE, starts BIGINT, ends BIGINT", spans)
        slots = f"SELECT day, unnest(range(starts // {_SLOT_MS}, ends // {_SLOT_MS})) AS slot"
        return f"FROM ({source}) JOIN ({slots} FROM calendar) ON ts // {_SLOT_MS} = slot"

    def select(self, window: Window, project: str | None, include: Sequence[str] = ()) -> Selection:
        """Add any exports to `lines`, and find the project that a name or a path means."""
        names = set(self.projects.names())
        if include:
            from delegation.metrics import exports

            names |= exports.include(self, include)
        return Selection(window, self._project_named(project, sorted(names)) if project else None)

    def _project_named(self, name_or_path: str, names: list[str]) -> str:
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
