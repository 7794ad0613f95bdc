"""Read the logs that changed, on every core when there is enough to share."""

import gc
import glob
import os
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec import Struct

from delegation.agents.collector import Collector
from delegation.agents.position import Position
from delegation.agents.rows import WorkingFolder
from delegation.errors import describe_bug, show_if_debugging
from delegation.history import schema

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

_BYTES_PER_WORKER = 6 << 20
_BYTES_PER_BATCH = 8 << 20
# Opening a log costs about as much as reading this much of it.
_OPENING_BYTES = 32 << 10


class ReadTask(NamedTuple):
    agent: str
    path: str
    position: Position
    replaces: bool

    @property
    def weight(self) -> int:
        unread = self.position.size - self.position.offset
        return max(0, unread) * (8 if self.path.endswith(".zst") else 1) + _OPENING_BYTES


class LogReadResult(Struct):
    path: str
    # None if the log could not be read, and then `error` says why, unless it is simply gone.
    position: Position | None
    error: str
    appended: bool = False
    bytes_read: int = 0


class Batch(Struct):
    reads: list[LogReadResult]
    packs: dict[str, bytes]
    folders: set[WorkingFolder]
    weight: int


def packs_of(
    batches: Iterable[Batch], only: Container[str] = schema.STAGED
) -> dict[str, list[bytes]]:
    packs = defaultdict(list)
    for batch in batches:
        for table, pack in batch.packs.items():
            if table in only:
                packs[table].append(pack)
    return packs


def _read(tasks: Sequence[ReadTask]) -> list[Batch]:
    """Read logs. A fault of ours outside any one call costs that log until the next time."""
    try:
        return [_read_together(tasks)]
    except Exception as error:
        if len(tasks) > 1:
            return [batch for task in tasks for batch in _read([task])]
        show_if_debugging(error)
        failed = LogReadResult(tasks[0].path, None, f"a fault of ours ({describe_bug(error)})")
        return [Batch([failed], {}, set(), tasks[0].weight)]


def _read_together(tasks: Sequence[ReadTask]) -> Batch:
    reads = []
    tables: dict[str, list[Sequence[object]]] = defaultdict(list)
    folders: set[WorkingFolder] = set()
    for task in tasks:
        position = msgspec.structs.replace(task.position)
        found = Collector(task.agent, task.path, position, task.replaces)
        try:
            bytes_read = found.read()
        except OSError as error:
            why = "" if isinstance(error, FileNotFoundError) else error.strerror or str(error)
            reads.append(LogReadResult(task.path, None, why))
            continue
        if not found.continued and not found.contexts():
            # Nothing ties it to a project, so forgetting one would not know to drop its names.
            position.state = b""
        reads.append(LogReadResult(task.path, position, "", found.continued, bytes_read))
        folders |= found.folders
        for table, rows in found.tables().items():
            tables[table] += rows
    packs = {
        table: schema.pack(schema.STAGED[table], rows) for table, rows in tables.items() if rows
    }
    return Batch(reads, packs, folders, sum(task.weight for task in tasks))


class ParallelReader:
    """Reads logs in batches. Any workers start at once, and read while the caller goes on."""

    def __init__(self, tasks: Sequence[ReadTask], parallel: bool) -> None:
        self.weight = sum(task.weight for task in tasks)
        # Windows allows no more workers than this.
        cores = min(os.process_cpu_count() or 1, 60)
        # A worker that cannot be forked has to import everything first.
        worth = self.weight // (_BYTES_PER_WORKER * (1 if _can_fork() else 6)) if parallel else 0
        batches = _batches(tasks, min(_BYTES_PER_BATCH, self.weight // (8 * cores)))
        workers = min(cores, len(batches), worth)
        self._pool = _start_pool(workers) if workers > 1 else None
        self.has_workers = self._pool is not None
        self._results = (self._pool.map if self._pool else map)(_read, batches)

    def __iter__(self) -> Iterator[Batch]:
        return chain.from_iterable(self._results)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _batches(tasks: Sequence[ReadTask], size: int) -> list[list[ReadTask]]:
    """Group tasks, the largest first, so that no core is left with a long log at the end."""
    batches: list[list[ReadTask]] = []
    room = 0
    for task in sorted(tasks, key=lambda task: -task.weight):
        if room <= 0:
            batches.append([])
            room = size
        batches[-1].append(task)
        room -= task.weight
    return batches


def _can_fork() -> bool:
    """Say whether workers can be forked, which saves their imports but needs a single thread."""
    # Linux lists DuckDB's threads too, which Python does not know of.
    return sys.platform == "linux" and len(glob.glob("/proc/self/task/*")) == 1


def _start_pool(workers: int) -> ProcessPoolExecutor | None:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
    try:
        return ProcessPoolExecutor(workers, context, initializer=_begin_work)
    except OSError, NotImplementedError:
        # Some sandboxes have no semaphores.
        return None


def _begin_work() -> None:
    import multiprocessing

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
