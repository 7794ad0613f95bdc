"""Lines committed in Git: the `landed` reference's denominator."""

from typing import NamedTuple

from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection, metric_rows_sql, total_sql
from delegation.system import git, repository


class Landed(NamedTuple):
    # None for the whole window.
    day: str | None
    rate: float | None
    delegate: int
    committed: int


def landed(
    ledger: Ledger, selection: Selection, period: str = "day"
) -> tuple[Landed, list[Landed]]:
    """Divide delegate lines by committed lines, in the repositories that are on this disk.

    Returns the whole window, and each period.
    """
    window, active = selection.window, f"SELECT DISTINCT cwd FROM lines WHERE {selection.sql()}"
    commits: set[git.Commit] = set()
    measured = set()
    for root in {ledger.projects.roots[cwd] for (cwd,) in ledger.store.rows(active)}:
        if repository.find(root) and (found := git.commits(root, window.starts)) is not None:
            commits.update(found)
            measured.add((ledger.projects.name(root),))
    ledger.store.define("measured", "project", list(measured))
    ledger.store.define("commits", "id, ts BIGINT, amount BIGINT", list(commits))
    both = f"""
        SELECT ts, role, amount FROM ({metric_rows_sql("lines", selection)})
        WHERE project IN (FROM measured)
        UNION ALL SELECT ts, 'git', amount FROM commits WHERE {window.sql()}
    """
    delegate, committed = total_sql("delegate"), total_sql("git")
    query = f"""
        SELECT {ledger.grouping(period)} AS key, {delegate} / nullif({committed}, 0),
               {delegate}, {committed}
        FROM ({ledger.with_days(both, window)}) GROUP BY ROLLUP (key) ORDER BY key NULLS LAST
    """
    *days, overall = ledger.store.records(Landed, query)
    return overall, days
