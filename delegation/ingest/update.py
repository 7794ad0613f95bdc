"""Bring the history up to date with the logs, and leave a current snapshot behind."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, NamedTuple

from delegation import agents, faults
from delegation.agents.listing import Listing
from delegation.cache import fingerprint, snapshot
from delegation.config import paths, settings
from delegation.errors import DelegationError
from delegation.history.lock import history_lock
from delegation.ingest.publish import publish
from delegation.ingest.scan import Progress, Scan
from delegation.ingest.summary import ScanSummary
from delegation.queries import gate_figures
from delegation.queries.ledger import Ledger
from delegation.queries.window import Zone

if TYPE_CHECKING:
    from delegation.cache.fingerprint import Fingerprint
    from delegation.cache.snapshot import Figures


class Update(NamedTuple):
    # Answers any number of questions. It has let go of the file, so a slow one holds up no one.
    ledger: Ledger
    figures: Figures
    scan: ScanSummary
    # What went wrong with the history itself.
    notes: list[str]
    saved_positions: bool
    # What any answer depends on, or None if answers must not be reused.
    fingerprint: Fingerprint | None

    def close(self) -> None:
        self.ledger.store.close()


def update(
    *,
    tokens: bool = False,
    progress: Progress | None = None,
    parallel: bool = True,
    frugal: bool = False,
) -> Update:
    """If the history cannot be saved, the update is made in memory and a note says so."""
    updater = _Updater(tokens, progress, parallel, frugal)
    with ExitStack() as held:
        try:
            held.enter_context(history_lock())
            return updater.run([])
        except DelegationError:
            raise
        except Exception as error:
            return updater.recover(error)


def refresh(frugal: bool = False) -> None:
    """Make the snapshot current, doing nothing if it is."""
    latest = snapshot.load()
    if latest and snapshot.is_current(latest):
        snapshot.confirm()
    else:
        with closing(update(frugal=frugal)) as done:
            if done.notes:
                faults.record("history", DelegationError(done.notes[0]))
    faults.clear(faults.REFRESH)


class _Updater:
    def __init__(
        self, tokens: bool, progress: Progress | None, parallel: bool, frugal: bool
    ) -> None:
        # Taken before the settings are read for use, so that a change meanwhile shows as one.
        self._variables = agents.variables(settings.load()["logs"])
        self._setup = fingerprint.setup(self._variables)
        self._settings = settings.load()
        judged = self._settings["gate"]
        self._tokens = tokens or "tokens" in (judged["metric"], *judged["reference"])
        self._progress, self._parallel, self._frugal = progress, parallel, frugal

    def run(self, notes: list[str], saves: bool = True) -> Update:
        zone, taken_at = Zone(self._settings["timezone"]), time.time()
        today = zone.today()
        listing = Listing(agents.roots(self._settings["logs"]))
        scan = Scan(listing, self._tokens, self._parallel)
        with closing(scan), ExitStack() as unless_done:
            # Imported only now, while the workers read, and so that they carry none of it.
            from delegation.history.store import Store

            store = Store(in_memory=not saves, frugal=self._frugal)
            unless_done.callback(store.close)
            scan.run(store, self._progress, saves)
            ledger = Ledger(store, self._settings, self._tokens)
            figures = gate_figures.figures(ledger)
            store.let_go()
            unless_done.pop_all()
        summary = scan.summary()
        summary.faults = ledger.faults
        if not saves:
            return Update(ledger, figures, summary, notes, False, None)
        taken: Fingerprint = {
            "setup": self._setup,
            "variables": self._variables,
            "roots": list(listing.roots),
            "logs": listing.digest(),
            "store": fingerprint.store_signature(),
            "starts": zone.start(today) / 1000,
            "ends": zone.end(today) / 1000,
        }
        if _hides_recent_work(listing, summary, gate_figures.gate_window(ledger).starts):
            figures["obstacle"] = "some logs cannot be read; see `delegation doctor`"
        publish(self._settings, figures, taken, zone.moment(taken_at))
        reusable = not scan.errors and not notes
        return Update(
            ledger, figures, summary, notes, scan.saved_positions, taken if reusable else None
        )

    def recover(self, error: Exception) -> Update:
        import duckdb

        from delegation.history import store

        reason = getattr(error, "strerror", "") or str(error).partition("\n")[0]
        if store.is_damage(error):
            kept = store.set_aside()
            note = f"the history was damaged, and is rebuilt from the logs. It is kept as {kept}"
            return self.run([note])
        if isinstance(error, OSError) or store.is_unwritable(error):
            note = f"the history in {paths.data()} cannot be saved: {reason}"
            return self.run([note], saves=False)
        if isinstance(error, duckdb.IOException):
            raise DelegationError(f"{paths.history_file()}: {reason}") from error
        raise error


def _hides_recent_work(listing: Listing, summary: ScanSummary, window_starts: int) -> bool:
    """Whether an unreadable log, or folder, may hold lines of the gate's window."""
    logs = [listing.logs.get(entry.path) for entry in summary.unreadable]
    return any(log is None or log.modified_ns // 1_000_000 >= window_starts for log in logs)
