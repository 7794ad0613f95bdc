"""Remove what was forgotten from our other files. If this is cut short, the next update ends it."""

from contextlib import suppress

from delegation import faults
from delegation.cache import clearing
from delegation.config import paths
from delegation.errors import DelegationError
from delegation.gate import log as gate_log
from delegation.gate import state as gate_state
from delegation.history import location, tombstones
from delegation.history.tombstones import Tombstone
from delegation.jobs import records
from delegation.system import files, repository


def remove(stored: list[Tombstone]) -> None:
    done = []
    with suppress(DelegationError):
        done = tombstones.load_file_copy()
    for tombstone in stored:
        if tombstone.at and tombstone not in done:
            _remove(tombstone)
    # Written last, so that it says which are done.
    if done != stored:
        tombstones.save_file_copy(stored)


def spare_copies() -> list[str]:
    """List the copies of the history that cannot be edited, and so are deleted whole."""
    return [*location.damaged_copies(), *location.older_formats()]


def jobs_in(tombstone: Tombstone) -> list[records.Job]:
    return [job for job in records.every() if _covers(tombstone, job.cwd, job.started)]


def jobs_between(starts: int, ends: int, folders: list[str] | None) -> list[records.Job]:
    """List the runs that forgetting this span, in these folders or in all, would delete."""
    digests = None if folders is None else list(map(tombstones.digest, folders))
    return jobs_in(Tombstone(starts, ends, digests, [], until=ends))


def _covers(tombstone: Tombstone, folder: str, seconds: float) -> bool:
    return any(tombstone.covers(name, seconds) for name in (folder, repository.root_of(folder)))


def _remove(tombstone: Tombstone) -> None:
    # Their messages can name a log.
    logs = (faults.log_file(), paths.watcher_log())
    unfinished = (*location.leftover_drafts(), *location.spill_files())
    files.remove_paths([*spare_copies(), *unfinished, *logs])
    gate_log.drop(lambda event: _covers(tombstone, event["cwd"], event["at"]))
    if not tombstone.starts:
        gate_state.drop_pauses(lambda root: tombstone.covers(root, tombstone.at / 1000))
    for job in jobs_in(tombstone):
        if job.ended:
            job.delete()
    clearing.clear()
