"""Have a detached process make the snapshot current, for a hook that cannot afford to."""

import time

from delegation import faults
from delegation.cache import snapshot
from delegation.cache.fingerprint import same_setup
from delegation.cache.snapshot import Snapshot
from delegation.config import paths
from delegation.system import detached, files
from delegation.system.lock import Lock, is_held

# Longer than a refresh takes to start and take its lock.
_START_SECONDS = 2.0


def refresh_lock() -> str:
    return paths.cache("refresh.lock")


def refresh_started_file() -> str:
    """Name the file that is made when a refresh is started, and removed by it if it succeeds."""
    return paths.cache("refresh.started")


def start_refresh(retry_after: float = _START_SECONDS) -> None:
    """Start a refresh, unless one is running or one failed within `retry_after` seconds."""
    starting = Lock(paths.cache("start.lock"))
    if not starting.acquire():
        return
    try:
        if abs(time.time() - files.modified(refresh_started_file())) < retry_after:
            return
        if not is_held(refresh_lock()):
            files.replace(refresh_started_file(), b"", durable=False)
            detached.start(detached.python_command("delegation.ingest"))
    finally:
        starting.release()


def wait_for_refresh(seconds: float) -> Snapshot | None:
    """Return a snapshot that holds all that the logs held at the call, or None in time."""
    began, deadline = time.time(), time.monotonic() + seconds
    seen: files.Signature | None = None
    while True:
        signature = files.signature(snapshot.path())
        if signature != seen:
            seen, latest = signature, snapshot.load()
            if latest and (_taken_since(latest, began) or snapshot.is_current(latest)):
                return latest
        fault = faults.latest()
        failed = fault and fault["where"] == faults.REFRESH and began <= fault["at"] <= time.time()
        if failed or time.monotonic() >= deadline:
            return None
        start_refresh()
        time.sleep(0.015)


def _taken_since(latest: Snapshot, moment: float) -> bool:
    return moment <= latest["taken_at"] <= time.time() and same_setup(latest["fingerprint"])
