"""Who is who: `authors`, `origins`, `verdicts`, and the `sightings` and agents `started`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.history.changes import NEVER
from delegation.history.projects import Place, Projects
from delegation.queries.derived.shelf import Shelf
from delegation.queries.derived.stamp import Stamp

if TYPE_CHECKING:
    from delegation.gate.roles import Rules
    from delegation.history.store import Store

_TABLES = ("authors", "origins", "verdicts", "sightings", "started")
_SOURCES = {
    "contexts",
    "main_models",
    "places",
    "launches",
    "runs",
    "kept_roles",
    "signs",
    "replaced",
}


def refresh(store: Store, rules: Rules, stamp: Stamp) -> tuple[Projects, int]:
    """Also returns the time of the earliest row whose author has changed."""
    shelf, changes = Shelf(store, "cast"), store.changes
    is_kept = shelf.open(stamp.cast.file)
    has_changed = changes.tables & _SOURCES or changes.since < stamp.cast.settled
    if is_kept and not has_changed:
        store.look_in("kept_cast")
        return Projects(map(Place._make, stamp.cast.places)), NEVER
    from delegation.queries.derived import casting

    places = store.records(Place, "FROM places")
    stamp.cast = casting.define(store, rules, projects := Projects(places))
    stamp.cast.places = list(places)
    return projects, _first_changed(store) if is_kept else 0


def keep(store: Store, stamp: Stamp) -> None:
    """Save the tables if they were worked out anew. No question need wait for that."""
    if not stamp.cast.file:
        stamp.cast.file = Shelf(store, "cast").save({t: [f"FROM memory.{t}"] for t in _TABLES})


def _first_changed(store: Store) -> int:
    """A new author's rows are all new, so only the old ones matter."""
    changed = "SELECT context FROM (FROM kept_cast.authors EXCEPT FROM authors)"
    rows = " UNION ALL ".join(
        f"SELECT context, ts FROM {t}" for t in ("typed", "activity", "replies")
    )
    if not store.value(f"CREATE TEMP TABLE recast AS {changed}"):
        return NEVER
    query = f"SELECT coalesce(min(ts), {NEVER}) FROM ({rows}) SEMI JOIN recast USING (context)"
    return int(store.value(query))
