"""What the derived tables in the cache hold, and for which history and settings."""

from contextlib import suppress

import msgspec
from msgspec import Struct

from delegation.cache import fingerprint
from delegation.config import paths
from delegation.config.settings import Settings
from delegation.history.changes import NEVER, Changes
from delegation.history.store import Store
from delegation.system import files

# Of a quota: the agent, the window in minutes, the share used, the time, and when it resets.
QuotaReading = tuple[str, int, float, float, float]


class LostCalls(Struct):
    """The calls of one log that one fault of ours kept from being counted."""

    path: str
    what: str
    calls: int
    # In milliseconds.
    latest: int


class AttributionSummary(Struct):
    """What is known of the authors as a whole. Times are in milliseconds."""

    file: tuple[int, ...] = ()
    places: list[tuple[str, str, str, int]] = []
    models: list[str] = []
    faults: list[LostCalls] = []
    # By role.
    last_uncounted_event: dict[str, int] = {}
    first_supervised: int | None = None
    # Each agent's latest: its name, model, launch, originator and version.
    supervisors: list[tuple[str, ...]] = []
    # No new call or result after this time can change it.
    settled: int = NEVER


class CachedRows(Struct):
    """A file of rows that are right up to `until`, and perhaps a second with all the later ones."""

    file: tuple[int, ...] = ()
    until: int = 0
    recent_file: tuple[int, ...] = ()

    def expire(self, since: int) -> None:
        """Record that the rows from this time on must be worked out again."""
        if since < NEVER:
            self.until, self.recent_file = min(self.until, since), ()


class CacheManifest(Struct):
    policy: str = ""
    store: str = ""
    commit: int = 0
    history: tuple[int, ...] = ()
    attribution: AttributionSummary = msgspec.field(default_factory=AttributionSummary)
    lines: CachedRows = msgspec.field(default_factory=CachedRows)
    usage: CachedRows = msgspec.field(default_factory=CachedRows)
    # How many replies the history had when `usage.until` last took them into account.
    replies: int = 0
    quotas: list[QuotaReading] | None = None

    def save(self, store: Store) -> None:
        """Write the manifest. The store must have detached its file."""
        self.store, self.commit = store.id, store.commit
        self.history = files.signature(paths.history_file())
        files.write_cached(paths.cache("ledger"), msgspec.msgpack.encode(self))


def load(store: Store, settings: Settings, is_trusted: bool) -> CacheManifest:
    """Return the manifest, or an empty one if the history or the settings have changed.

    Call it before adding rows, so that the store follows what they change.
    """
    chosen = (settings["roles"], settings["count"], settings["prices"])
    policy = ascii((fingerprint.package_id(), fingerprint.folders_from_env(()), chosen))
    now = (policy, store.id, store.commit, files.signature(paths.history_file()))
    if is_trusted and (content := files.read_cached(paths.cache("ledger"))):
        with suppress(msgspec.DecodeError):
            manifest = msgspec.msgpack.decode(content, type=CacheManifest)
            if (manifest.policy, manifest.store, manifest.commit, manifest.history) == now:
                store.changes = Changes()
                return manifest
    return CacheManifest(policy)
