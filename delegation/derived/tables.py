"""Bring all the derived tables up to date, each after those that it reads."""

from typing import NamedTuple

from delegation.config.settings import Settings
from delegation.derived import attribution, lines, quotas, usage
from delegation.derived.manifest import AttributionSummary, CacheManifest, QuotaReading
from delegation.history.changes import NEVER
from delegation.history.projects import Projects
from delegation.history.store import Store


class Derived(NamedTuple):
    """What questions need to know besides the tables."""

    projects: Projects
    attribution: AttributionSummary
    quotas: list[QuotaReading]
    has_usage: bool


def derive(
    store: Store, settings: Settings, manifest: CacheManifest, with_usage: bool, saves: bool
) -> Derived:
    """Define the derived tables in a store that holds its file, and update their manifest."""
    projects, reattributed = attribution.refresh(store, settings["roles"], manifest, saves)
    since = min(reattributed, store.changes.since)
    manifest.lines.until = min(manifest.lines.until, since)
    if since < NEVER:
        # A reply is dated before the calls that it makes.
        manifest.usage.until = min(manifest.usage.until, max(0, since - usage.REPLY_MS))
    lines.refresh(store, settings, projects, manifest.lines, saves)
    if with_usage:
        usage.refresh(store, settings, manifest, saves)
    if manifest.quotas is None or "quotas" in store.changes.tables:
        manifest.quotas = quotas.latest(store)
    return Derived(projects, manifest.attribution, manifest.quotas, with_usage)
