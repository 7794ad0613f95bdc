"""Open the history's file, after any migration or recovery. The caller holds the history lock."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from delegation.history import commit_marker, copies, journal, location, rebuild, schema
from delegation.history.database import DamageError
from delegation.history.lock import history_lock
from delegation.history.store import AddResult, Packs, Store, new_id
from delegation.system import files

# Under this size, more threads cost more than they save.
_BYTES_FOR_THREADS = 24 << 20


class FileStore(Store):
    def __init__(self, low_memory: bool) -> None:
        """Connect to DuckDB. With `low_memory`, give up some speed for less memory."""
        self._path = location.history()
        super().__init__(low_memory or files.size(self._path) < _BYTES_FOR_THREADS, low_memory)

    def open(self) -> bool:
        """Attach the history's file, or return False if it must be rebuilt first."""
        if not os.path.exists(self._path) and not location.every_file():
            self._create()
        if not os.path.exists(self._path):
            return False
        self.attach(self._path, "history", schema.FOR_WRITING)
        found = copies.identify(self, self._path)
        self.id, self.commit = found.store, found.commit
        marker = commit_marker.load()
        if found.version == schema.FORMAT_VERSION and rebuild.has_every_commit(found, marker):
            return True
        self.detach_file()
        return False

    def _create(self) -> None:
        """Write an empty history, which has nothing to lose and so need not be checked."""
        self.id, self.commit = new_id(), 1
        self.attach(draft := files.draft_of(self._path), "draft", schema.FOR_WRITING)
        os.chmod(draft, 0o600)
        self.db.execute("BEGIN")
        self.create_tables()
        self.db.execute("COMMIT; CHECKPOINT draft")
        self.detach("draft")
        os.replace(draft, self._path)
        commit_marker.CommitMarker(self.id, self.commit, oldest=1).save(durable=True)

    def detach_file(self) -> None:
        self.detach("history")

    @contextmanager
    def file_attached(self) -> Iterator[None]:
        with history_lock():
            self.attach(self._path, "history")
            try:
                yield
            finally:
                self.detach_file()

    def add(self, packs: Packs) -> AddResult:
        marker = commit_marker.load()
        was_copied = marker.is_copied(self.id, self.commit)
        added = super().add(packs)
        if first := added.first_write:
            marker.oldest = min(marker.oldest or first, first)
        # Packs that hold forgotten names stay out of the journal; a new backup is made instead.
        is_copied = was_copied and not added.dropped.rows and journal.append(self.commit, packs)
        marker.store, marker.commit = self.id, self.commit
        marker.copies = commit_marker.signature() if is_copied else []
        marker.save()
        return added


def open_history(low_memory: bool = False) -> Store:
    with ExitStack() as unless_open:
        store = FileStore(low_memory)
        unless_open.callback(store.close)
        if not store.open():
            rebuild.run()
            if not store.open():
                raise DamageError(f"{location.history()} changed while it was rebuilt")
        unless_open.pop_all()
    return store
