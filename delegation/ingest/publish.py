"""Leave the figures where hooks can read them."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from delegation import faults
from delegation.cache import fingerprint, snapshot
from delegation.derived import attribution_cache
from delegation.errors import DelegationError
from delegation.gate import state
from delegation.jobs import records
from delegation.queries import gate_figures

if TYPE_CHECKING:
    from delegation.derived.manifest import CacheManifest
    from delegation.queries.ledger import Ledger

_MAX_RUNS = 50


class Findings(Struct):
    """What an update knows beyond its ledger."""

    # None while only the gate's own window has been read.
    derived: CacheManifest | None
    fingerprint: fingerprint.Fingerprint
    taken_at: datetime
    loss: str
    obstacle: str


def publish(ledger: Ledger, found: Findings) -> None:
    derived, taken_at = found.derived, found.taken_at
    settings, figures = ledger.settings, gate_figures.figures(ledger, is_whole=bool(derived))
    figures["obstacle"] = found.obstacle or figures["obstacle"]
    # Only now, since the figures add to it.
    if derived:
        attribution_cache.keep(ledger.store, derived)
        derived.save(ledger.store)
    with suppress(OSError):
        records.prune(is_stored=True)
    signature, jobs = snapshot.jobs_signature(), records.every()
    delegates = [job for job in jobs if job.is_delegate or job.logs]
    offset = taken_at.utcoffset()
    try:
        state.note_figures(settings, figures["overall"]["rate"])
    except (OSError, DelegationError) as error:
        faults.record("gate", error)
    snapshot.save(
        {
            "release": fingerprint.release(),
            "fingerprint": found.fingerprint,
            "taken_at": taken_at.timestamp(),
            "utc_offset": offset.total_seconds() if offset else 0,
            "settings": settings,
            "figures": figures,
            "jobs": signature,
            "running_jobs": sum(not job.ended for job in jobs),
            "job_notice": records.notice(jobs),
            "runs": [
                {"id": job.id, "cwd": job.cwd, "started": job.started, "ending": job.ending()}
                for job in delegates[:_MAX_RUNS]
            ],
            "loss": found.loss,
        }
    )
