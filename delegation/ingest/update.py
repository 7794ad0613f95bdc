"""Bring the history up to date with the logs: scan, store, derive and publish."""

import time
from contextlib import ExitStack, closing

from msgspec import Struct

from delegation import agents, faults, prices
from delegation.agents.listing import Listing
from delegation.cache import clearing, fingerprint, snapshot
from delegation.config import paths, settings
from delegation.config.metrics import needs_usage
from delegation.derived import manifest, tables
from delegation.derived.incremental_table import CacheWrites
from delegation.errors import DelegationError
from delegation.history import backup, commit_marker, copies, database, location, opening, rebuild
from delegation.history.commit_marker import Recovery
from delegation.history.lock import history_lock
from delegation.history.store import Store
from delegation.ingest.publish import publish
from delegation.ingest.scan import Scan, ScanProgress
from delegation.ingest.summary import ScanSummary
from delegation.queries.ledger import Ledger
from delegation.queries.window import Zone


class UpdateOptions(Struct, frozen=True):
    # Make the ledger answer questions about tokens and money too.
    usage: bool = False
    # Check every row of the history, derive everything again, and make a new backup.
    verify: bool = False
    progress: ScanProgress | None = None
    # Read with several processes, where there is enough to share.
    parallel: bool = True
    # Take longer, to use less memory and to leave the next question less to work out.
    for_watcher: bool = False


class Update(Struct):
    # It no longer holds the history's file, so a slow question holds up no other process.
    ledger: Ledger
    scan: ScanSummary
    # What went wrong with the history itself.
    notes: list[str]
    saved_positions: bool = False
    # What any answer depends on, or None if answers must not be reused.
    fingerprint: fingerprint.Fingerprint | None = None

    def close(self) -> None:
        self.ledger.store.close()


def update(options: UpdateOptions) -> Update:
    """Read what is new in the logs, and return a ledger of the whole history.

    A damaged history is repaired. If it cannot be saved, the update is made in memory, and a note
    says so.
    """
    began = time.time()
    with ExitStack() as held:
        try:
            held.enter_context(history_lock())
            try:
                return _update(options, began)
            except Exception as error:
                _repair_or_raise(error)
            return _update(options, began)
        except Exception as error:
            if isinstance(error, DelegationError) or not database.is_unwritable(error):
                raise
            note = f"the history in {paths.data()} cannot be saved: {database.reason(error)}"
        done = _update(options, began, saves=False)
    done.notes.insert(0, note)
    return done


def refresh(for_watcher: bool = False, listed: Listing | None = None) -> None:
    """Make the snapshot current, doing nothing if it is."""
    latest = snapshot.load()
    if latest and snapshot.is_current(latest, listed):
        snapshot.mark_as_current()
    else:
        with closing(update(UpdateOptions(for_watcher=for_watcher))) as done:
            if done.notes:
                error = DelegationError(done.notes[0])
                faults.record("history", error, disables_gate=not done.saved_positions)
    faults.clear_latest(faults.REFRESH)


def _update(options: UpdateOptions, began: float, saves: bool = True) -> Update:
    # Taken before the settings are read for use, so that a change meanwhile shows as one.
    variables = agents.log_location_variables(settings.load()["logs"])
    setup = fingerprint.setup_signature(variables)
    chosen, taken_at = settings.load(), time.time()
    zone, gate = Zone(chosen["timezone"]), chosen["gate"]
    usage = options.usage or any(map(needs_usage, (gate["metric"], *gate["reference"])))

    # The scan's workers start first, and read while DuckDB and the prices are loaded.
    scan = Scan(Listing(agents.roots(chosen["logs"])), options.parallel)
    with closing(scan), ExitStack() as on_failure:
        store, recovery = _open(options, saves)
        on_failure.callback(store.close)
        cached = manifest.load(store, chosen, is_trusted=not options.verify)
        if usage and scan.has_workers:
            prices.preload_unless_cached()
        scan.run(store, options.progress, saves)

        if scan.has_workers and not options.for_watcher:
            store.use_every_core()
        usage = usage or (options.for_watcher and bool(cached.usage.file))
        writes = CacheWrites.ALWAYS if options.for_watcher else CacheWrites.WHEN_MANY
        writes = writes if saves else CacheWrites.NEVER
        ledger = Ledger(store, chosen, tables.derive(store, chosen, cached, usage, writes))
        store.detach_file()

        done = Update(ledger, scan.summary(), _back_up(store, options.verify) if saves else [])
        done.scan.faults = ledger.attribution.faults
        if recovery and recovery.short_since is not None:
            done.scan.loss = recovery.describe(zone.day_of)
        elif recovery and recovery.at >= int(began * 1000):
            done.notes.append(recovery.describe(zone.day_of))

        if saves:
            cached.save(store)
            taken = scan.fingerprint(setup, variables, zone.day_around(taken_at))
            publish(ledger, scan.listing, done.scan, taken, zone.moment(taken_at))
            done.saved_positions = scan.saved_positions
            done.fingerprint = None if scan.errors or done.notes else taken
        on_failure.pop_all()
    return done


def _open(options: UpdateOptions, saves: bool) -> tuple[Store, Recovery | None]:
    """Open the history's file, or else a copy of it in memory."""
    if saves:
        return opening.open_history(options.for_watcher), commit_marker.load().recovery
    gathered = rebuild.gather()
    return gathered.store, gathered.recovery or commit_marker.load().recovery


def _back_up(store: Store, always: bool) -> list[str]:
    """Renew the backup if that is due, and return a note if it fails."""
    try:
        if always or backup.is_due(store):
            backup.renew()
    except OSError as error:
        return [f"the history's backup cannot be made: {database.reason(error)}"]
    return []


def _repair_or_raise(error: Exception) -> None:
    """Repair any damage that can have caused an error. An error with another cause is raised."""
    if not (database.may_be_damage(error) or database.is_missing_table(error)):
        raise error
    clearing.drop_derived()
    if not copies.verify_file(location.history()).is_sound:
        rebuild.run()
    elif not database.may_be_damage(error):
        raise error
