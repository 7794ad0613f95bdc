"""Bring the history up to date with the logs, and leave a current snapshot behind."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from delegation import agents, faults
from delegation.agents.listing import Listing
from delegation.cache import clearing, fingerprint, snapshot
from delegation.config import paths, settings
from delegation.derived import manifest
from delegation.errors import DelegationError
from delegation.history.changes import NEVER
from delegation.history.lock import history_lock
from delegation.ingest import background
from delegation.ingest.publish import Findings, publish
from delegation.ingest.scan import Progress, Scan
from delegation.ingest.summary import ScanSummary
from delegation.queries.catalog import is_of_usage
from delegation.queries.ledger import Ledger
from delegation.queries.window import Window, Zone
from delegation.system.aside import Aside

if TYPE_CHECKING:
    from delegation.cache.fingerprint import Fingerprint
    from delegation.derived.manifest import CacheManifest
    from delegation.history.commit_marker import Recovery
    from delegation.history.store import Store


class Update(Struct):
    # Answers any number of questions. It has let go of the file, so a slow one holds up no one.
    ledger: Ledger
    scan: ScanSummary
    # What went wrong with the history itself.
    notes: list[str]
    saved_positions: bool = False
    # What any answer depends on, or None if answers must not be reused.
    fingerprint: Fingerprint | None = None
    # If the snapshot is still being made.
    publishing: Aside | None = None

    def finish(self) -> None:
        if self.publishing:
            self.publishing.wait()

    def close(self) -> None:
        self.finish()
        self.ledger.store.close()


class _Wishes(Struct):
    usage: bool
    verify: bool
    progress: Progress | None
    parallel: bool
    low_memory: bool
    needed_from: int
    early: bool


def update(
    *,
    usage: bool = False,
    verify: bool = False,
    progress: Progress | None = None,
    parallel: bool = True,
    low_memory: bool = False,
    needed_from: int = 0,
    early: bool = False,
) -> Update:
    """If the history cannot be saved, the update is made in memory and a note says so.

    With `usage` the ledger answers questions about tokens and money too. With `verify` every row
    of the history is checked, and the backup made anew. With `needed_from`, a first scan may leave
    older logs to a detached update, and the ledger is then right only from that time on. With
    `early` it returns while another thread makes the snapshot, and the caller must `finish` it.
    """
    wishes = _Wishes(usage, verify, progress, parallel, low_memory, needed_from, early)
    with ExitStack() as held:
        updater = _Updater(wishes, held)
        try:
            held.enter_context(history_lock())
            done = updater.run()
        except Exception as error:
            done = updater.recover(error)
    if done.scan.waiting:
        with suppress(OSError):
            background.start_refresh()
    return done


def refresh(low_memory: bool = False, listed: Listing | None = None) -> None:
    """Make the snapshot current, doing nothing if it is. The gate's own window comes first."""
    latest = snapshot.load()
    if latest and snapshot.is_current(latest, listed):
        snapshot.confirm()
    elif _refresh(low_memory, needed_from=0 if low_memory else NEVER):
        _refresh(low_memory, needed_from=0)
    faults.clear(faults.REFRESH)


def _refresh(low_memory: bool, needed_from: int) -> bool:
    """Returns whether logs were left."""
    with closing(update(low_memory=low_memory, needed_from=needed_from)) as done:
        if done.notes:
            error = DelegationError(done.notes[0])
            faults.record("history", error, disables_gate=not done.saved_positions)
    return done.scan.waiting > 0


class _Updater:
    """The history's modules are imported late: while workers read, and so that they carry none."""

    def __init__(self, wishes: _Wishes, held: ExitStack) -> None:
        # Taken before the settings are read for use, so that a change meanwhile shows as one.
        self._variables = agents.variables(settings.load()["logs"])
        self._setup = fingerprint.setup(self._variables)
        self._settings = settings.load()
        self._zone = Zone(self._settings["timezone"])
        judged = self._settings["gate"]
        self._usage = wishes.usage or any(
            map(is_of_usage, (judged["metric"], *judged["reference"]))
        )
        self._gate_starts = Window.of(self._zone, judged["days"]).starts
        # The user's own rules can make any log bear on any other.
        has_rules = self._settings["roles"] or self._settings["count"]["exclude"]
        self._needed_from = 0 if has_rules else min(wishes.needed_from, self._gate_starts)
        self._wishes, self._held, self._began = wishes, held, time.time()
        self._notes: list[str] = []

    def run(self, saves: bool = True) -> Update:
        taken_at, wishes = time.time(), self._wishes
        listing = Listing(agents.roots(self._settings["logs"]))
        scan = Scan(listing, wishes.parallel, self._needed_from if saves else 0)
        with closing(scan), ExitStack() as unless_done:
            store, recovery = self._open(saves)
            unless_done.callback(store.close)
            derived = manifest.load(store, self._settings, is_trusted=not wishes.verify)
            if self._usage and scan.is_shared:
                from delegation import prices

                prices.load_if_needed()
            scan.run(store, wishes.progress, saves)
            if scan.is_shared and not wishes.low_memory:
                store.use_every_core()
            keeps = saves and not scan.backlog.paths
            ledger = Ledger(store, self._settings, derived, self._usage, keeps)
            if (
                scan.backlog.paths
                and not 0 <= ledger.attribution.first_supervised <= scan.backlog.supervised_from
            ):
                # The earliest logs held no supervisor's call, and a report says when one began.
                store.close()
                self._needed_from = 0
                return self.run()
            store.detach_file()
            if keeps:
                self._back_up(store)
            done = Update(ledger, self._summary(scan, ledger, recovery), self._notes)
            if saves:
                self._publish(done, scan, derived if keeps else None, taken_at)
            unless_done.pop_all()
        return done

    def _publish(
        self, done: Update, scan: Scan, kept: CacheManifest | None, taken_at: float
    ) -> None:
        taken = self._fingerprint(scan, taken_at, is_whole=bool(kept))
        obstacle = _obstacle(scan.listing, done.scan, self._gate_starts)
        found = Findings(kept, taken, self._zone.moment(taken_at), done.scan.loss, obstacle)
        done.saved_positions = scan.saved_positions
        done.fingerprint = taken if kept and not scan.errors and not self._notes else None
        if not self._wishes.early:
            publish(done.ledger, found)
            return
        own, lock = done.ledger.beside(), self._held.pop_all()

        def publish_and_unlock() -> None:
            with lock:
                publish(own, found)

        done.publishing = Aside(publish_and_unlock)

    def _summary(self, scan: Scan, ledger: Ledger, recovery: Recovery | None) -> ScanSummary:
        summary = scan.summary()
        summary.faults = ledger.attribution.faults
        if recovery and recovery.short_since is not None:
            summary.loss = recovery.describe(self._zone.day_of)
        elif recovery and recovery.at >= int(self._began * 1000):
            self._notes.append(recovery.describe(self._zone.day_of))
        return summary

    def _fingerprint(self, scan: Scan, taken_at: float, is_whole: bool) -> Fingerprint:
        listing, today = scan.listing, self._zone.moment(taken_at).date()
        return {
            "setup": self._setup,
            "variables": self._variables,
            "roots": list(listing.roots),
            "logs": listing.digest() if is_whole else (),
            "newest": {log.path: log.signature for log in scan.likeliest_to_grow()},
            "store": fingerprint.store_signature(),
            "starts": self._zone.start(today) / 1000,
            "ends": self._zone.end(today) / 1000,
        }

    def _open(self, saves: bool) -> tuple[Store, Recovery | None]:
        from delegation.history import commit_marker, opening, rebuild

        if saves:
            return opening.open_history(self._wishes.low_memory), commit_marker.load().recovery
        gathered = rebuild.gather()
        return gathered.store, gathered.recovery or commit_marker.load().recovery

    def _back_up(self, store: Store) -> None:
        from delegation.history import backup, database

        try:
            if self._wishes.verify or backup.is_due(store):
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


def _obstacle(listing: Listing, summary: ScanSummary, window_starts: int) -> str:
    """Why the history may lack lines of the gate's window, if it may."""
    logs = [listing.logs.get(entry.path) for entry in summary.unreadable]
    if any(log is None or log.modified_ns // 1_000_000 >= window_starts for log in logs):
        return "some logs cannot be read; see `delegation doctor`"
    return summary.loss and f"{summary.loss}; see `delegation history`"
