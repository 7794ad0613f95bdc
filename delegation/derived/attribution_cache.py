"""Who is who: `authors`, `origins`, `verdicts`, and the `uncounted_events` and agents `started`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.derived.cache_database import CacheDatabase
from delegation.derived.manifest import CacheManifest
from delegation.history.changes import NEVER
from delegation.history.projects import FolderRoot, Projects

if TYPE_CHECKING:
    from delegation.gate.roles import Rules
    from delegation.history.store import Store

_TABLES = ("authors", "origins", "verdicts", "uncounted_events", "agent_starts")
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


def refresh(store: Store, rules: Rules, manifest: CacheManifest) -> tuple[Projects, int]:
    """Also returns the time of the earliest row whose author has changed."""
    shelf, changes = CacheDatabase(store, "cast"), store.changes
    is_kept = shelf.open(manifest.attribution.file)
    has_changed = changes.tables & _SOURCES or changes.since < manifest.attribution.settled
    if is_kept and not has_changed:
        store.look_in("kept_cast")
        return Projects(map(FolderRoot._make, manifest.attribution.places)), NEVER
    from delegation.derived import attribution

    places = store.records(FolderRoot, "FROM places")
    manifest.attribution = attribution.define(store, rules, projects := Projects(places))
    manifest.attribution.places = list(places)
    return projects, _first_changed(store) if is_kept else 0


def keep(store: Store, manifest: CacheManifest) -> None:
    """Save the tables if they were worked out anew. No question need wait for that."""
    if not manifest.attribution.file:
        manifest.attribution.file = CacheDatabase(store, "cast").save(
            {t: [f"FROM memory.{t}"] for t in _TABLES}
        )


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
