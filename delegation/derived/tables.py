"""Bring all the derived tables up to date, each after those that it reads."""

from typing import NamedTuple

from delegation.config.settings import Settings
from delegation.derived import attribution, lines, quotas, usage
from delegation.derived.incremental_table import CacheWrites
from delegation.derived.manifest import AttributionSummary, CacheManifest, QuotaReading
from delegation.history.changes import NEVER
from delegation.history.projects import Projects
from delegation.history.store import Store


class QueryContext(NamedTuple):
    """What questions need to know besides the tables."""

    projects: Projects
    attribution: AttributionSummary
    quotas: list[QuotaReading]
    has_usage: bool


def derive(
    store: Store, settings: Settings, manifest: CacheManifest, with_usage: bool, writes: CacheWrites
) -> QueryContext:
    """Define the derived tables in a store that holds its file, and update their manifest."""
    projects, reattributed = attribution.refresh(store, settings["roles"], manifest, bool(writes))
    since = min(reattributed, store.changes.since)
    manifest.lines.expire(since)
    if since < NEVER:
        # A reply is dated before the calls that it makes.
        manifest.usage.expire(max(0, since - usage.REPLY_MS))
    lines.refresh(store, settings, projects, manifest.lines, writes)
    if with_usage:
        usage.refresh(store, settings, manifest, writes)
    if manifest.quotas is None or "quotas" in store.changes.tables:
        manifest.quotas = quotas.latest(store)
    return QueryContext(projects, manifest.attribution, manifest.quotas, with_usage)
