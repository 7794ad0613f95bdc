"""Decide what to read, and move it into the history: rows first, positions second."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from delegation.agents.listing import Listing, LogFile
from delegation.agents.position import Position
from delegation.cache import positions
from delegation.cache.positions import Positions
from delegation.config import paths
from delegation.history import projects, schema
from delegation.ingest.reading import Batch, Reading, Task, packs_of
from delegation.ingest.summary import BadFile, ScanSummary, Unreadable
from delegation.phrases import storable

if TYPE_CHECKING:
    from delegation.history.store import Store

# Told the work done and the work in all.
Progress = Callable[[int, int], None]

_BYTES_PER_COMMIT = 3 << 20
_SECONDS_BETWEEN_SAVES = 5
_MAX_NAMED = 50


class Scan:
    def __init__(self, listing: Listing, tokens: bool, parallel: bool) -> None:
        self.listing = listing
        self.errors = dict(listing.unreadable)
        self._tokens, self._parallel = tokens, parallel
        self._has_history = os.path.exists(paths.history_file())
        self.saved_positions = True
        self._appended = self._misses = self._bytes_read = 0
        self._start(positions.load() if self._has_history else Positions())

    def _start(self, known: Positions) -> None:
        if self._tokens and not known.tokens:
            known = Positions(tokens=True)
        self._positions = known
        tasks = [task for log in self.listing.logs.values() if (task := self._plan(log))]
        self._changed = len(tasks)
        self._reading = Reading(tasks, self._parallel)

    def _plan(self, log: LogFile) -> Task | None:
        old = self._positions.logs.get(os.fsencode(log.path))
        if old and old.covers(log):
            return None
        if log.path.endswith(".zst") and log.path.removesuffix(".zst") in self.listing.logs:
            return None
        position = old.resumed(log) if old else Position.start_of(log)
        return Task(log.agent, log.path, position, self._has_history, self._positions.tokens)

    def close(self) -> None:
        self._reading.close()

    def run(self, store: Store, progress: Progress | None, saves: bool) -> None:
        known = self._positions
        # Positions that lag behind the store only cost a repeat. Any others would lose rows.
        if known.logs and (known.store != store.id or known.commit > store.commit):
            self.close()
            self._start(Positions(tokens=known.tokens))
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
        self._commit(store, pending)
        if (self._drop_vanished() or self._changed) and saves:
            self.saved_positions = positions.save(self._positions)

    def _commit(self, store: Store, batches: list[Batch]) -> None:
        packs = packs_of(batches)
        folders = {folder for batch in batches for folder in batch.folders}
        if places := [place for folder in folders for place in projects.observe(folder)]:
            packs["places"].append(schema.pack(projects.Place._fields, places))
        if packs:
            store.add(packs)
        self._positions.store, self._positions.commit = store.id, store.commit
        for read in (read for batch in batches for read in batch.reads):
            self._bytes_read += read.bytes_read
            self._appended += read.appended
            self._misses += not read.appended
            if read.position:
                self._positions.logs[os.fsencode(read.path)] = read.position
            elif read.error:
                self.errors[read.path] = read.error
        batches.clear()

    def _drop_vanished(self) -> bool:
        """A log outside today's folders keeps its place: another shell may use its folder."""
        known = self._positions.logs
        unlisted = known.keys() - map(os.fsencode, self.listing.logs)
        return bool([known.pop(path) for path in unlisted if not os.path.exists(path)])

    def summary(self) -> ScanSummary:
        logs, known = self.listing.logs, self._positions.logs
        flawed = {
            path: position
            for key, position in known.items()
            if (position.bad_lines or position.problem) and (path := os.fsdecode(key)) in logs
        }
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
