"""What every question is asked of."""

import os
import platform
from datetime import timedelta
from functools import cached_property

from delegation.config.settings import Settings
from delegation.counting.paths import normalize
from delegation.derived import quotas
from delegation.derived.tables import QueryContext
from delegation.errors import UsageError
from delegation.history.store import Store
from delegation.queries.groupings import GROUPINGS
from delegation.queries.rate import Selection, Totals, metric_rows_sql, sql_text, totals_sql
from delegation.queries.window import DAY_MS, EPOCH, Window
from delegation.system import repository

_MAX_ROWS = 31


class Ledger:
    """The derived tables, ready for any number of questions.

    The view `ledger` has all typed writes, `lines` those that count, and `spending` the tokens.
    """

    def __init__(self, store: Store, settings: Settings, derived: QueryContext) -> None:
        self.store, self.settings, self.has_usage = store, settings, derived.has_usage
        self.projects, self.attribution = derived.projects, derived.attribution
        self.quotas = quotas.current(derived.quotas)

    @cached_property
    def host(self) -> str:
        return platform.node() or "this machine"

    def with_days(self, source: str, window: Window) -> str:
        """Return `source`, whose rows are all in the window, with a `day` column."""
        since, until, zone = window
        if since and until and (until - since).days < _MAX_ROWS:
            days = {since + timedelta(number) for number in range((until - since).days + 1)}
        else:
            utc_days = self.store.rows(f"SELECT DISTINCT ts // {DAY_MS} FROM ({source})")
            days = {EPOCH + timedelta(day + step) for (day,) in utc_days for step in (-1, 0, 1)}
        return f"SELECT *, {zone.day_sql(days)} AS day FROM ({source})"

    def grouping(self, by: str) -> str:
        """Return the SQL for what `--by` names."""
        return (
            f"coalesce(nullif(host, ''), {sql_text(self.host)})" if by == "host" else GROUPINGS[by]
        )

    def period_for(self, selection: Selection) -> str:
        """Choose days, weeks or months: the shortest of which the window has few enough to read."""
        since, until, _ = selection.window
        days = (until - since).days if since and until else _MAX_ROWS
        if days >= _MAX_ROWS:
            span = f"SELECT (max(ts) - min(ts)) // {DAY_MS} FROM {selection.lines}"
            days = self.store.value(f"{span} WHERE {selection.sql()}") or 0
        return "day" if days < _MAX_ROWS else "week" if days < 26 * 7 else "month"

    def select(self, window: Window, project: str | None = None) -> Selection:
        return Selection(
            window, self.project_named(project, self.projects.names()) if project else None
        )

    def totals(self, selection: Selection, metric: str = "lines") -> Totals:
        query = f"SELECT {totals_sql()} FROM ({metric_rows_sql(metric, selection)})"
        return self.store.records(Totals, query)[0]

    def project_named(self, name_or_path: str, names: list[str]) -> str:
        """Return the one of these projects that a name or a path means."""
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
