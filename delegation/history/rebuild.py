"""Gather the history in memory from whatever holds it, and put it back as a new file.

Migrating, recovering, restoring and forgetting all go this way, so that each has one moment, a
rename, before which nothing has changed. The caller holds the history lock.
"""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress

from msgspec import Struct

from delegation.config import paths
from delegation.errors import DelegationError
from delegation.history import commit_marker, copies, journal, location, schema, tombstones
from delegation.history.commit_marker import CommitMarker, Recovery
from delegation.history.copies import HistoryFileInfo
from delegation.history.schema import stable_store_id
from delegation.history.store import Store, new_id
from delegation.system import files


class RebuiltHistory(Struct):
    store: Store
    # The file that it would replace.
    main: HistoryFileInfo
    damaged: list[str]
    recovery: Recovery | None


def has_every_commit(main: HistoryFileInfo, marker: CommitMarker) -> bool:
    """Say whether nothing says that the file, if it is sound, lacks a commit."""
    if marker.store:
        return marker.is_reached_by(main.store, main.commit)
    return not os.path.exists(location.backup())


def gather() -> RebuiltHistory:
    marker, main = commit_marker.load(), copies.verify_file(location.history())
    is_first = not marker.store and not os.path.exists(location.backup())
    if main.is_foreign and is_first:
        raise DelegationError(f"{main.path} is not a delegation history; move it away")
    if main.is_sound and has_every_commit(main, marker):
        store = _merged([main], marker)
        store.apply_tombstones([] if "forgotten" in main.tables else tombstones.load_file_copy())
        return RebuiltHistory(store, main, [], None)
    backup = copies.verify_file(location.backup())
    with _without_wal(main) as bare:
        sources = [main, bare, backup]
        if not backup.is_sound:
            sources += map(copies.verify_file, location.older_formats())
        store = _merged(sources, marker)
    entries = journal.read()
    for commit in sorted(entries):
        if commit > backup.commit or not backup.is_sound:
            store.add(entries[commit])
    short = _short_tables(sources, marker, entries)
    store.apply_tombstones(tombstones.load_file_copy() if "forgotten" in short else [])
    damaged = [file.path for file in (main, backup) if not file.is_sound]
    damaged = list(filter(os.path.exists, damaged))
    recovery = None
    if (marker.store or not main.is_sound) and (damaged or not is_first):
        recovery = Recovery(int(time.time() * 1000))
        if short:
            # What the backup holds is safe, if it is the one that the marker names.
            is_known = backup.is_sound and stable_store_id(backup.store) == stable_store_id(
                marker.store
            )
            recovery.short_since = (marker.oldest or recovery.at) if is_known else 0
    return RebuiltHistory(store, main, damaged, recovery)


@contextmanager
def _without_wal(main: HistoryFileInfo) -> Iterator[HistoryFileInfo]:
    """Inspect a copy without the write-ahead log, which can keep a sound file from opening."""
    bare = files.draft_of(main.path)
    try:
        # With no room for this copy there is none to replace the history either.
        with suppress(OSError):
            if not main.is_sound and os.path.exists(main.path + ".wal"):
                copies.copy_privately(main.path, bare)
        yield copies.verify_file(bare)
    finally:
        files.remove_paths(location.glob_suffix(bare, ""))


def _merged(sources: list[HistoryFileInfo], marker: CommitMarker) -> Store:
    store = Store(one_thread=False)
    known = (marker.store, *(source.store for source in sources))
    # A new id voids the read positions, so that the logs fill in whatever they still can.
    store.id = new_id(next(filter(None, known), ""))
    store.commit = max(marker.commit, *(source.commit for source in sources)) + 1
    store.create_tables()
    for source in sources:
        if source.tables:
            store.take_from(source.path, source.version, source.tables)
    return store


def _short_tables(
    sources: list[HistoryFileInfo], marker: CommitMarker, journaled: Collection[int]
) -> set[str]:
    """List the tables that no source, with the journal, brings up to the last commit."""
    short = set(schema.TABLES)
    for source in sources:
        commit = source.commit
        while commit + 1 in journaled:
            commit += 1
        if marker.store and marker.is_reached_by(source.store, commit):
            short -= set(source.tables)
    return short


def replace_history(gathered: RebuiltHistory) -> None:
    """Put it in the history's place. What is replaced is kept, if it is damaged or of old."""
    marker = commit_marker.load()
    written = _write(gathered, marker)
    # Its rows may now be anywhere, so until the next backup a loss could be on any day.
    with suppress(OSError):
        now = CommitMarker(written.store, written.commit, oldest=1, recovery=marker.recovery)
        now.save(durable=True)


def _write(gathered: RebuiltHistory, marker: CommitMarker) -> HistoryFileInfo:
    main = gathered.main
    if main.is_sound and main.version < schema.FORMAT_VERSION:
        copies.duplicate(main.path, location.before_migration(main.version))
    for path in gathered.damaged:
        _set_aside(path, paths.history_file() if path == main.path else path)
    if gathered.recovery:
        # First, so that no kill can leave a loss untold.
        marker.recovery = _worse(marker.recovery, gathered.recovery)
        marker.save(durable=True)
    return copies.write(gathered.store, main.path)


def run() -> None:
    gathered = gather()
    with closing(gathered.store):
        replace_history(gathered)


def _worse(earlier: Recovery | None, latest: Recovery) -> Recovery:
    since = [r.short_since for r in (earlier, latest) if r and r.short_since is not None]
    return Recovery(latest.at, min(since, default=None))


def _set_aside(path: str, name: str) -> None:
    """Copy a damaged file, named for its last change so that trying again adds no second copy."""
    status = os.stat(path)
    stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(status.st_mtime))
    kept = f"{name}.damaged-{stamp}-{status.st_mtime_ns % 0x10000:04x}"
    for ending in filter(lambda ending: os.path.exists(path + ending), ("", ".wal")):
        copies.copy_privately(path + ending, kept + ending)
