"""What the derived tables in the cache hold, and for which history and settings."""

from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from delegation.cache import fingerprint
from delegation.config import paths
from delegation.history.changes import NEVER, Changes
from delegation.system import files

if TYPE_CHECKING:
    from delegation.config.schema import Settings
    from delegation.history.store import Store


# The longest that a reply and its calls are taken to be apart.
REPLY_MS = 3_600_000

# Of a quota: the agent, the window in minutes, the share used, the time, and when it resets.
Reading = tuple[str, int, float, float, float]


class LostCalls(Struct):
    """Those of one log that one fault of ours kept from being counted."""

    path: str
    what: str
    calls: int
    # In milliseconds.
    latest: int


class Attribution(Struct):
    """Who is who. Times are in milliseconds, and -1 for never."""

    file: tuple[int, ...] = ()
    places: list[tuple[str, str, str, int]] = []
    models: list[str] = []
    faults: list[LostCalls] = []
    last_sign: int = -1
    last_launch: int = -1
    # Of a tool or an agent whose lines cannot be counted.
    last_uncounted: int = -1
    # By role.
    last_uncounted_event: dict[str, int] = {}
    first_supervised: int = -1
    # Each agent's latest: its name, model, launch, originator and version.
    supervisors: list[tuple[str, ...]] = []
    # The ways in which delegates wrote, the latest first: its time, agent, model, tool and kind.
    routes: list[tuple[int, str, str, str, str]] = []
    # No new call or result after this time can change it.
    settled: int = NEVER


class Kept(Struct):
    """A file of rows, which are right up to `until`."""

    file: tuple[int, ...] = ()
    until: int = 0


class CacheManifest(Struct):
    policy: str = ""
    store: str = ""
    commit: int = 0
    history: tuple[int, ...] = ()
    attribution: Attribution = msgspec.field(default_factory=Attribution)
    lines: Kept = msgspec.field(default_factory=Kept)
    # No call that wrote a brief is later.
    last_brief: int = -1
    usage: Kept = msgspec.field(default_factory=Kept)
    # How many replies the history had when `usage.until` last took them into account.
    replies: int = 0
    quotas: list[Reading] | None = None

    def save(self, store: "Store") -> None:
        """Once the store has let go of its file."""
        self.store, self.commit = store.id, store.commit
        self.history = files.signature(paths.history_file())
        files.write_cached(paths.cache("ledger"), msgspec.msgpack.encode(self))


def load(store: "Store", settings: "Settings", is_trusted: bool) -> CacheManifest:
    """Call it before adding rows, so that the store follows what they change."""
    chosen = (settings["roles"], settings["count"], settings["prices"])
    policy = ascii((fingerprint.release(), fingerprint.folders(()), chosen))
    now = (policy, store.id, store.commit, files.signature(paths.history_file()))
    if is_trusted and (content := files.read_cached(paths.cache("ledger"))):
        with suppress(msgspec.DecodeError):
            stamp = msgspec.msgpack.decode(content, type=CacheManifest)
            if (stamp.policy, stamp.store, stamp.commit, stamp.history) == now:
                store.changes = Changes()
                return stamp
    return CacheManifest(policy)
