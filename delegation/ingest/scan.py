"""Decide what to read, and move it into the history: rows first, positions second."""

import os
import time
from collections.abc import Callable

from delegation.agents.listing import DATABASE, Listing, LogFile, newest
from delegation.agents.position import Position
from delegation.cache import fingerprint, positions, snapshot
from delegation.cache.positions import Positions
from delegation.config import paths
from delegation.history import location, projects, schema
from delegation.history.store import Store
from delegation.ingest.reading import Batch, ParallelReader, ReadTask, packs_of
from delegation.ingest.runs import RunRowCollector
from delegation.ingest.summary import BadFile, ScanSummary, Unreadable
from delegation.phrases import storable

# Told the work done and the work in all.
ScanProgress = Callable[[int, int], None]

_BYTES_PER_COMMIT = 3 << 20
_SECONDS_BETWEEN_SAVES = 5
_MAX_NAMED = 50
_NEWEST = 8


class Scan:
    def __init__(self, listing: Listing, parallel: bool) -> None:
        """Start reading the logs that have changed."""
        self.listing = listing
        self.errors = dict(listing.unreadable)
        self._parallel = parallel
        self._has_history = any(map(os.path.exists, (paths.history_file(), location.backup())))
        self.saved_positions = True
        self._appended = self._misses = self._bytes_read = 0
        self._start(positions.load() if self._has_history else Positions())

    def _start(self, known: Positions) -> None:
        self._positions, self._known = known, known.of(self.listing)
        self._has_vanished = known.drop_vanished(self.listing, self._known)
        tasks = [task for log in self._known.changed if (task := self._plan(log))]
        self._changed = len(tasks)
        self._reading = ParallelReader(tasks, self._parallel)
        self.has_workers = self._reading.has_workers

    def _plan(self, log: LogFile) -> ReadTask | None:
        if log.path.endswith(".zst") and log.path.removesuffix(".zst") in self.listing.logs:
            return None
        old = self._known.positions.get(log.path)
        position = old.resumed(log) if old else Position.start_of(log)
        return ReadTask(log.agent, log.path, position, self._has_history)

    def close(self) -> None:
        self._reading.close()

    def run(self, store: Store, progress: ScanProgress | None, saves: bool) -> None:
        known = self._positions
        # Positions that lag behind the store only cost a repeat. Any others would lose rows.
        if known.store and (known.store != store.id or known.commit > store.commit):
            self.close()
            self._start(Positions())
        store.is_first_scan = not self._has_history
        pending: list[Batch] = []
        done, saved_at = 0, time.monotonic()
        for batch in self._reading:
            pending.append(batch)
            done += batch.weight
            if progress:
                progress(done, self._reading.weight)
            if sum(len(p) for held in pending for p in held.packs.values()) > _BYTES_PER_COMMIT:
                self._commit(store, pending)
                # A long first scan that is cut short goes on from here.
                if saves and time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    positions.save(self._positions)
                    saved_at = time.monotonic()
        self.close()
        jobs = snapshot.jobs_signature()
        has_new_runs, self._positions.jobs = jobs != self._positions.jobs, jobs
        new_runs = RunRowCollector() if has_new_runs else None
        self._commit(store, pending, new_runs)
        if new_runs and saves:
            new_runs.note_stored()
        if saves and (self._has_vanished or has_new_runs or self._changed):
            self.saved_positions = positions.save(self._positions)

    def _commit(
        self, store: Store, batches: list[Batch], new_runs: RunRowCollector | None = None
    ) -> None:
        packs = packs_of(batches)
        for table, pack in new_runs.packs().items() if new_runs else ():
            packs[table].append(pack)
        folders = {folder for batch in batches for folder in batch.folders}
        if places := [place for folder in folders for place in projects.find_roots(folder)]:
            packs["places"].append(schema.pack(projects.FolderRoot._fields, places))
        forgotten = store.add(packs).dropped.logs if packs else {}
        self._positions.store, self._positions.commit = store.id, store.commit
        for read in (read for batch in batches for read in batch.reads):
            self._bytes_read += read.bytes_read
            self._appended += read.appended
            self._misses += not read.appended
            if position := read.position:
                # A session that goes on after it was forgotten has new rows that name it anyway.
                is_known = read.path not in self._known.never_read
                goes_on = is_known and forgotten.get(storable(read.path))
                if storable(read.path) in forgotten and not goes_on:
                    position = position.without_state()
                self._known.positions[read.path] = position
                self._positions.put(self.listing.logs[read.path], position)
            elif read.error:
                self.errors[read.path] = read.error
        batches.clear()

    def fingerprint(
        self, setup: list[object], variables: list[str], day: tuple[float, float]
    ) -> fingerprint.Fingerprint:
        """Describe the logs as they were listed, and the history as it is now."""
        # Only logs that the history names too. Forgotten and empty ones have no state.
        named = (path for path, at in self._known.positions.items() if at.state)
        logs = (self.listing.logs[path] for path in named if not path.endswith(DATABASE))
        return {
            "setup": setup,
            "variables": variables,
            "roots": list(self.listing.roots),
            "logs": self.listing.digest(),
            "newest": {log.path: log.signature for log in newest(logs, _NEWEST)},
            "store": fingerprint.store_signature(),
            "starts": day[0],
            "ends": day[1],
        }

    def summary(self) -> ScanSummary:
        logs = self.listing.logs
        flawed = {path: at for path, at in self._known.positions.items() if at.is_flawed}
        unreadable = {**{p: position.problem for p, position in flawed.items()}, **self.errors}
        bad = [BadFile(storable(p), f.bad_lines) for p, f in sorted(flawed.items()) if f.bad_lines]
        return ScanSummary(
            files=len(logs),
            hits=len(logs) - self._appended - self._misses,
            appended=self._appended,
            misses=self._misses,
            bytes_read=self._bytes_read,
            bad_lines=sum(log.bad_lines for log in bad),
            bad_files=bad[:_MAX_NAMED],
            unreadable=[
                Unreadable(storable(p), why) for p, why in sorted(unreadable.items()) if why
            ],
            folders=[storable(root["folder"]) for root in self.listing.roots],
        )
