"""Bring the history up to date with the logs, and leave a current snapshot behind."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, NamedTuple

from delegation import agents, faults
from delegation.agents.listing import Listing
from delegation.cache import clearing, fingerprint, snapshot
from delegation.config import paths, settings
from delegation.errors import DelegationError
from delegation.history.lock import history_lock
from delegation.ingest.publish import publish
from delegation.ingest.scan import Progress, Scan
from delegation.ingest.summary import ScanSummary
from delegation.queries import gate_figures, keeping
from delegation.queries.catalog import is_of_usage
from delegation.queries.derived import stamp
from delegation.queries.ledger import Ledger
from delegation.queries.window import Zone

if TYPE_CHECKING:
    from delegation.cache.fingerprint import Fingerprint
    from delegation.cache.snapshot import Figures
    from delegation.history.store import Store
    from delegation.history.witness import Recovery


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
    usage: bool = False,
    thorough: bool = False,
    progress: Progress | None = None,
    parallel: bool = True,
    frugal: bool = False,
) -> Update:
    """If the history cannot be saved, the update is made in memory and a note says so.

    With `usage` the ledger answers questions about tokens and money too. With `thorough` every row
    of the history is checked, and the backup made anew.
    """
    updater = _Updater(usage, thorough, progress, parallel, frugal)
    with ExitStack() as held:
        try:
            held.enter_context(history_lock())
            return updater.run()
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
                error = DelegationError(done.notes[0])
                faults.record("history", error, disables_gate=not done.saved_positions)
    faults.clear(faults.REFRESH)


class _Updater:
    """The history's modules are imported late: while workers read, and so that they carry none."""

    def __init__(
        self, usage: bool, thorough: bool, progress: Progress | None, parallel: bool, frugal: bool
    ) -> None:
        # Taken before the settings are read for use, so that a change meanwhile shows as one.
        self._variables = agents.variables(settings.load()["logs"])
        self._setup = fingerprint.setup(self._variables)
        self._settings = settings.load()
        self._zone = Zone(self._settings["timezone"])
        judged = self._settings["gate"]
        self._usage = usage or any(map(is_of_usage, (judged["metric"], *judged["reference"])))
        self._thorough, self._progress = thorough, progress
        self._parallel, self._frugal = parallel, frugal
        self._began = time.time()
        self._notes: list[str] = []

    def run(self, saves: bool = True) -> Update:
        zone, taken_at, today = self._zone, time.time(), self._zone.today()
        listing = Listing(agents.roots(self._settings["logs"]))
        scan = Scan(listing, self._parallel)
        with closing(scan), ExitStack() as unless_done:
            store, recovery = self._open(saves)
            unless_done.callback(store.close)
            derived = stamp.load(store, self._settings)
            scan.run(store, self._progress, saves)
            ledger = Ledger(store, self._settings, derived, self._usage, saves)
            figures = gate_figures.figures(ledger)
            store.let_go()
            if saves:
                self._back_up(store)
            unless_done.pop_all()
        summary = scan.summary()
        summary.faults = ledger.cast.faults
        if recovery and recovery.short_since is not None:
            summary.loss = keeping.describe(recovery, zone)
            figures["obstacle"] = f"{summary.loss}; see `delegation history`"
        elif recovery and recovery.at >= int(self._began * 1000):
            self._notes.append(keeping.describe(recovery, zone))
        if not saves:
            return Update(ledger, figures, summary, self._notes, False, None)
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
        publish(self._settings, figures, taken, zone.moment(taken_at), summary.loss)
        reusable = not scan.errors and not self._notes
        return Update(
            ledger, figures, summary, self._notes, scan.saved_positions, taken if reusable else None
        )

    def _open(self, saves: bool) -> tuple[Store, Recovery | None]:
        from delegation.history import opening, rebuild, witness

        if saves:
            return opening.open_history(self._frugal), witness.load().recovery
        gathered = rebuild.gather()
        return gathered.store, gathered.recovery or witness.load().recovery

    def _back_up(self, store: Store) -> None:
        from delegation.history import backup, database

        try:
            if self._thorough or backup.is_due(store):
                backup.renew()
        except OSError as error:
            self._notes.append(f"the history's backup cannot be made: {database.reason(error)}")

    def recover(self, error: Exception) -> Update:
        from delegation.history import copies, database, location, rebuild

        try:
            if not (database.may_be_damage(error) or isinstance(error, copies.DamageError)):
                raise error
            clearing.drop_derived()
            # If it is sound, DuckDB mended it on closing, or else the error comes again.
            if not copies.inspect(location.history()).is_sound:
                rebuild.run()
            return self.run()
        except Exception as remaining:
            if isinstance(remaining, DelegationError) or not database.is_unwritable(remaining):
                raise
            why = database.reason(remaining)
            self._notes.append(f"the history in {paths.data()} cannot be saved: {why}")
        return self.run(saves=False)


def _hides_recent_work(listing: Listing, summary: ScanSummary, window_starts: int) -> bool:
    """Whether an unreadable log, or folder, may hold lines of the gate's window."""
    logs = [listing.logs.get(entry.path) for entry in summary.unreadable]
    return any(log is None or log.modified_ns // 1_000_000 >= window_starts for log in logs)
