"""Leave the figures where hooks can read them."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from delegation import faults
from delegation.cache import fingerprint, snapshot
from delegation.errors import DelegationError
from delegation.gate import state
from delegation.jobs import records

if TYPE_CHECKING:
    from delegation.config.schema import Settings


def publish(
    settings: Settings,
    figures: snapshot.Figures,
    taken: fingerprint.Fingerprint,
    taken_at: datetime,
    loss: str,
) -> None:
    signature = snapshot.jobs_signature()
    jobs = records.overview(figures["last_delegated"])
    offset = taken_at.utcoffset()
    try:
        state.note_figures(settings, figures["overall"]["rate"])
    except (OSError, DelegationError) as error:
        faults.record("gate", error)
    snapshot.save(
        {
            "release": fingerprint.release(),
            "fingerprint": taken,
            "taken_at": taken_at.timestamp(),
            "utc_offset": offset.total_seconds() if offset else 0,
            "settings": settings,
            "figures": {**figures, "obstacle": figures["obstacle"] or jobs.obstacle},
            "jobs": signature,
            "running_jobs": jobs.running,
            "job_notice": jobs.notice,
            "loss": loss,
        }
    )
