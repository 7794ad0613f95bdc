"""Past values of a project's scorecard items."""

from msgspec import Struct

from delegation.counting.paths import normalize
from delegation.queries.ledger import Ledger
from delegation.queries.window import Zone


class Score(Struct):
    time: str
    item: str
    status: str
    value: float | None
    commit: str | None
    # Whether there were changes on top of that commit.
    uncommitted: bool
    run: str | None


def past(ledger: Ledger, folder: str, item: str | None) -> list[Score]:
    """By item, the oldest first."""
    projects, zone = ledger.projects, Zone(ledger.settings["timezone"])
    folders = [normalize(folder), *projects.folders_of(projects.name(normalize(folder)))]
    query = """
        SELECT ts, item, status, value, nullif(rtrim(revision, '+'), ''),
               ends_with(revision, '+') OR run <> '', nullif(run, '')
        FROM scores WHERE list_contains($1, cwd) AND item = coalesce($2, item) ORDER BY item, ts
    """
    with ledger.store.held_again():
        rows = ledger.store.rows(query, [folders, item])
    return [Score(zone.timestamp(ts / 1000), *rest) for ts, *rest in rows]
