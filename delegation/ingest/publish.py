"""Leave the figures where hooks can read them."""

from contextlib import suppress
from datetime import datetime

from delegation import faults
from delegation.agents.listing import Listing
from delegation.cache import fingerprint, snapshot
from delegation.errors import DelegationError
from delegation.gate import state
from delegation.ingest.summary import ScanSummary
from delegation.jobs import records
from delegation.queries import gate_figures
from delegation.queries.ledger import Ledger

_MAX_RUNS = 50


def publish(
    ledger: Ledger,
    listing: Listing,
    scan: ScanSummary,
    taken: fingerprint.Fingerprint,
    taken_at: datetime,
) -> None:
    """Write the snapshot for the logs as they were listed at `taken_at`, unless it is current."""
    if (latest := snapshot.load()) and snapshot.is_current(latest, listing):
        snapshot.mark_as_current()
        return
    settings, figures = ledger.settings, gate_figures.figures(ledger)
    window_starts = gate_figures.gate_window(ledger).starts
    figures["obstacle"] = _missing_lines(listing, scan, window_starts) or figures["obstacle"]
    with suppress(OSError):
        records.prune(is_stored=True)
    signature, jobs = snapshot.jobs_signature(), records.every()
    delegates = [job for job in jobs if job.is_delegate or job.logs]
    offset = taken_at.utcoffset()
    try:
        state.note_definition_change(settings, figures["overall"]["rate"])
    except (OSError, DelegationError) as error:
        faults.record("gate", error)
    snapshot.save(
        {
            "release": fingerprint.package_id(),
            "fingerprint": taken,
            "taken_at": taken_at.timestamp(),
            "utc_offset": offset.total_seconds() if offset else 0,
            "settings": settings,
            "figures": figures,
            "jobs": signature,
            "running_jobs": sum(not job.ended for job in jobs),
            "job_notice": records.banner_notice(jobs),
            "runs": [
                {"id": job.id, "cwd": job.cwd, "started": job.started, "ending": job.ending()}
                for job in delegates[:_MAX_RUNS]
            ],
            "loss": scan.loss,
        }
    )


def _missing_lines(listing: Listing, scan: ScanSummary, window_starts: int) -> str:
    """Say why the history may lack lines of the gate's window, if it may."""
    logs = [listing.logs.get(entry.path) for entry in scan.unreadable]
    if any(log is None or log.modified_ns // 1_000_000 >= window_starts for log in logs):
        return "some logs cannot be read; see `delegation doctor`"
    return scan.loss and f"{scan.loss}; see `delegation history`"
