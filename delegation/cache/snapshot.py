"""The figures that hooks and the status line read."""

import os
import time

from delegation.cache import fingerprint
from delegation.config import paths
from delegation.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.agents.listing import Listing
    from delegation.cache import snapshot_fields

# An alias is not evaluated, so the hook can name these types without importing `typing`.
type Snapshot = snapshot_fields.Snapshot
type Figures = snapshot_fields.Figures
type Rates = snapshot_fields.Rates
type Route = snapshot_fields.Route
type Supervisor = snapshot_fields.Supervisor
type Quota = snapshot_fields.Quota


WATCHED_SECONDS = 30
_MANY_LOGS = 1000

NO_LINES: Rates = {
    "rate": None,
    "delegate_lines": 0,
    "supervisor_lines": 0,
    "previous_rate": None,
    "today_rate": None,
    "today_lines": 0,
}


def path() -> str:
    return paths.cache("snapshot")


def load() -> Snapshot | None:
    snapshot: Snapshot | None = files.read_cached(path())
    return snapshot if snapshot and snapshot.get("release") == fingerprint.package_id() else None


def save(snapshot: Snapshot) -> None:
    files.write_cached(path(), snapshot)


def jobs_signature() -> files.Signature:
    return files.signature(paths.data("jobs"))


def is_current(snapshot: Snapshot, listed: Listing | None = None) -> bool:
    # A run stalls or dies without touching a file, so only a fresh look shows it.
    return (
        not snapshot["running_jobs"]
        and snapshot["jobs"] == jobs_signature()
        and fingerprint.is_current(snapshot["fingerprint"], listed)
    )


def mark_as_watched(watched: Snapshot | None) -> None:
    """Record that the watcher keeps snapshots of that set-up current, or that it has failed to."""
    files.write_cached(paths.cache("watched"), watched and watched["fingerprint"]["setup"])


def load_if_watched() -> Snapshot | None:
    """Return a snapshot that a watcher keeps current, if a look at every log would be slow."""
    from delegation.system.lock import is_held

    latest, word = load(), paths.cache("watched")
    if not latest or latest["fingerprint"]["logs"] < (_MANY_LOGS,) or latest["running_jobs"]:
        return None
    is_watched = abs(time.time() - files.modified(word)) < WATCHED_SECONDS and is_held(
        paths.watcher_lock()
    )
    is_same = (
        files.read_cached(word) == latest["fingerprint"]["setup"]
        and latest["jobs"] == jobs_signature()
    )
    return (
        latest if is_watched and is_same and fingerprint.same_setup(latest["fingerprint"]) else None
    )


def mark_as_current() -> None:
    """Record that the snapshot was just found to be current."""
    try:
        os.utime(path())
    except OSError:
        pass


def age() -> float:
    """Return the seconds since the snapshot was known to be current, however the clock moved."""
    return abs(time.time() - files.modified(path()))


def project_of(snapshot: Snapshot, cwd: str, root: str) -> str:
    folders = snapshot["figures"]["folders"]
    return folders.get(root) or folders.get(cwd, "")


def project_rates(snapshot: Snapshot, cwd: str, root: str) -> Rates:
    return snapshot["figures"]["projects"].get(project_of(snapshot, cwd, root), NO_LINES)


def judged_rates(snapshot: Snapshot, cwd: str, root: str) -> Rates:
    if snapshot["settings"]["gate"]["scope"] == "project":
        return project_rates(snapshot, cwd, root)
    return snapshot["figures"]["overall"]
