"""Past values of a project's scorecard items."""

from msgspec import Struct

from delegation.counting.paths import normalize
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection
from delegation.queries.window import Zone

_MAX_POINTS = 30


class PastItemScore(Struct):
    time: str
    item: str
    status: str
    value: float | None
    commit: str | None
    # Whether there were changes on top of that commit.
    uncommitted: bool
    run: str | None


def past(ledger: Ledger, folder: str, item: str | None) -> list[PastItemScore]:
    """List past scores by item, the oldest first."""
    projects, zone = ledger.projects, Zone(ledger.settings["timezone"])
    folders = [normalize(folder), *projects.folders_of(projects.name(normalize(folder)))]
    query = """
        SELECT ts, item, status, value, nullif(rtrim(revision, '+'), ''),
               ends_with(revision, '+') OR run <> '', nullif(run, '')
        FROM scores WHERE list_contains($1, cwd) AND item = coalesce($2, item) ORDER BY item, ts
    """
    with ledger.store.file_attached():
        rows = ledger.store.rows(query, [folders, item])
    return [PastItemScore(zone.timestamp(ts / 1000), *rest) for ts, *rest in rows]


class Trend(Struct):
    project: str
    item: str
    # The oldest first.
    statuses: list[str]
    values: list[float | None]


def trends(ledger: Ledger, selection: Selection) -> list[Trend]:
    """List the latest scores of each item, without those of rejected work."""
    ledger.store.define("named", "cwd, project", list(ledger.projects.folders().items()))
    query = f"""
        SELECT project, item, list(status ORDER BY ts)[-{_MAX_POINTS}:],
               list(value ORDER BY ts)[-{_MAX_POINTS}:]
        FROM scores JOIN named USING (cwd) WHERE {selection.sql()}
            AND run NOT IN (SELECT run FROM verdicts WHERE verdict = 'rejected')
        GROUP BY project, item ORDER BY project, item
    """
    with ledger.store.file_attached():
        return ledger.store.records(Trend, query)
