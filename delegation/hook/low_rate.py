"""The snapshot, for a hook that cannot wait for a new one."""

from delegation.cache import snapshot
from delegation.cache.fingerprint import same_setup
from delegation.cache.snapshot import Snapshot
from delegation.gate.assessment import is_low, level_of

_STALE_SECONDS = 60


def if_rate_may_be_low() -> Snapshot | None:
    """Return the snapshot unless its rate is high enough, so that most calls end early."""
    latest = snapshot.load()
    if not latest or snapshot.age() > _STALE_SECONDS or not same_setup(latest["fingerprint"]):
        from delegation.ingest import background

        background.start_refresh(retry_after=_STALE_SECONDS)
    if not latest:
        return None
    limits = latest["settings"]["gate"]
    may_be_low = limits["scope"] != "all" or is_low(level_of(latest["figures"]["overall"], limits))
    return latest if may_be_low else None
