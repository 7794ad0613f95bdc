"""Read the logs that changed, on every core when there is enough to share."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from delegation.agents.collector import Collector, Rows
from delegation.agents.registry import AGENTS
from delegation.cache.positions import Position
from delegation.history import schema

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

_BYTES_PER_WORKER = 6 << 20
_BYTES_PER_BATCH = 8 << 20
# Opening a log costs about as much as reading this much of it.
_OPENING_BYTES = 32 << 10


class Task(NamedTuple):
    agent: str
    path: str
    position: Position
    replaces: bool
    tokens: bool

    @property
    def weight(self) -> int:
        unread = self.position.signature[0] - self.position.offset
        return max(0, unread) * (8 if self.path.endswith(".zst") else 1) + _OPENING_BYTES


class Read(NamedTuple):
    path: str
    # None if the log could not be read, and then `error` says why, unless it is simply gone.
    position: Position | None
    error: str
    appended: bool
    bytes_read: int


class Batch(NamedTuple):
    reads: list[Read]
    packs: dict[str, bytes]
    places: set[tuple[str, str, str | None]]
    weight: int


def read_batch(tasks: Sequence[Task]) -> Batch:
    reads = []
    rows: Rows = {}
    places: set[tuple[str, str, str | None]] = set()
    for task in tasks:
        found = Collector(task.agent, task.path, task.replaces, task.tokens)
        position = msgspec.structs.replace(task.position)
        try:
            bytes_read = AGENTS[task.agent].read(found, position)
        except FileNotFoundError:
            reads.append(Read(task.path, None, "", False, 0))
            continue
        except OSError as error:
            reads.append(Read(task.path, None, error.strerror or str(error), False, 0))
            continue
        reads.append(Read(task.path, position, "", found.continued, bytes_read))
        places |= found.places
        for table, new in found.rows().items():
            rows.setdefault(table, []).extend(new)
    packs = {table: schema.pack(schema.STAGED[table], new) for table, new in rows.items() if new}
    return Batch(reads, packs, places, sum(task.weight for task in tasks))


class Reading:
    """Starts at once, so that workers read while the caller opens the store."""

    def __init__(self, tasks: Sequence[Task], parallel: bool) -> None:
        self.weight = sum(task.weight for task in tasks)
        batches = _batches(tasks, min(_BYTES_PER_BATCH, self.weight // (8 * _cores())))
        workers = min(_cores(), len(batches), self.weight // _BYTES_PER_WORKER)
        self._pool = _start_pool(workers) if parallel and workers > 1 else None
        self._results = (self._pool.map if self._pool else map)(read_batch, batches)

    def __iter__(self) -> Iterator[Batch]:
        return iter(self._results)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _batches(tasks: Sequence[Task], size: int) -> list[list[Task]]:
    """Largest first, so that no core is left with a long log at the end."""
    batches: list[list[Task]] = []
    room = 0
    for task in sorted(tasks, key=lambda task: -task.weight):
        if room <= 0:
            batches.append([])
            room = size
        batches[-1].append(task)
        room -= task.weight
    return batches


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 60)


def _start_pool(workers: int) -> ProcessPoolExecutor | None:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # Forking saves each worker its imports, but is safe only while there is one thread.
    forks = (
        sys.platform == "linux" and threading.active_count() == 1 and "duckdb" not in sys.modules
    )
    context = multiprocessing.get_context("fork" if forks else "spawn")
    try:
        return ProcessPoolExecutor(workers, context, initializer=_begin_work)
    except (OSError, NotImplementedError):
        # Some sandboxes have no semaphores.
        return None


def _begin_work() -> None:
    import multiprocessing
    import signal

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    # Once glibc has freed a buffer this large, it keeps smaller ones instead of mapping each anew.
    bytes(16 << 20)
    gc.freeze()
    gc.set_threshold(50_000)
