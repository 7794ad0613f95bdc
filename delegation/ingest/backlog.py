"""Of many unread logs, those that cannot bear on a recent window, and so can wait.

A log bears on it if it was written to since, is of one family with such a log, or was open when
one began, since it may have handed that one off.
"""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from delegation import agents
from delegation.agents import jsonl
from delegation.agents.adapter import TOP_TIER, tier
from delegation.agents.collector import milliseconds
from delegation.history.changes import NEVER
from delegation.ingest.reading import Task
from delegation.ingest.summary import Backlog
from delegation.queries.authors import WATCH_MS

# With less than this to put off, reading it now costs less than a second update does.
MIN_BYTES = 32 << 20

_FEW_BYTES, _MANY_BYTES = 2 << 10, 256 << 10
# For clocks that disagree, and for the time that a started delegate takes to open its log.
_MARGIN_MS = 3_600_000
_TIME = re.compile(rb'"timestamp": ?"([^"]{10,40})"')
_HELPER = b'"isSidechain":true'
_MODEL = re.compile(rb'"model": ?"([^"<]+)"')
_SESSION_IN_PATH = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SESSION_KEYS = (b'"sessionId"', b'"id"', b'"forked_from_id"', b'"parent_thread_id"')
_VALUE = re.compile(rb'"\w+": ?"([\w-]+)"')


class _Outline(NamedTuple):
    """Times are in milliseconds. `begins` is None where the start shows none."""

    task: Task
    begins: int | None
    ends: int
    sessions: set[str]
    # A subagent that shares its session's id, and is no part of another log's role.
    is_helper: bool


def _outline(task: Task) -> _Outline:
    head, tail = jsonl.head_of(task.path, _FEW_BYTES), b""
    if not (first := _TIME.search(head)):
        first = _TIME.search(head := jsonl.head_of(task.path, _MANY_BYTES))
    with suppress(OSError), open(task.path, "rb", buffering=0) as file:
        file.seek(max(0, task.position.size - _FEW_BYTES))
        tail = file.read(_FEW_BYTES)
    begins = milliseconds(first[1].decode(errors="replace")) if first else 0
    # A file's own time can be set back, so its last records are asked too.
    times = [milliseconds(time.decode(errors="replace")) for time in _TIME.findall(tail)[-1:]]
    ends = max(task.position.modified_ns // 1_000_000, begins, *times)
    named = (_VALUE.match(head, at) for key in _SESSION_KEYS if (at := head.find(key)) >= 0)
    sessions = {*_SESSION_IN_PATH.findall(task.path), *(name[1].decode() for name in named if name)}
    # Old clients kept subagents' records among the main thread's, so the name must agree.
    is_helper = _HELPER in head and os.path.basename(task.path).startswith("agent-")
    is_timeless = not first and len(head) == task.position.size
    return _Outline(task, ends if is_timeless else begins or None, ends, sessions, is_helper)


def _may_be_handed_off(outline: _Outline) -> bool:
    """One that a person began on the top tier supervises, whoever else was at work."""
    agent = agents.get(outline.task.agent)
    if outline.is_helper or not agent.supervises:
        return not outline.is_helper
    head = jsonl.head_of(outline.task.path, _MANY_BYTES)
    model = _MODEL.search(head)
    is_dear = model and tier(model[1].decode(errors="replace")) == TOP_TIER
    return not is_dear or f'"{agent.headless_launch}"'.encode() in head


def of(tasks: Sequence[Task], needed_from: int) -> Backlog:
    horizon = needed_from - WATCH_MS - _MARGIN_MS
    may_wait = [task for task in tasks if agents.get(task.agent).has_outline]
    old = [task for task in may_wait if task.position.modified_ns // 1_000_000 < horizon]
    if sum(task.weight for task in old) < MIN_BYTES:
        return Backlog(set())
    outlines = list(map(_outline, may_wait))
    supervising = [o for o in outlines if agents.get(o.task.agent).supervises]
    # A report says since when there has been a supervisor.
    first = min((o.begins or 0 for o in supervising), default=0)
    wanted = [o for o in outlines if o.ends >= horizon]
    wanted += [o for o in supervising if (o.begins or 0) <= first + _MARGIN_MS]
    waiting = _without_kin(outlines, wanted, horizon)
    starts = (o.begins or 0 for o in supervising if o.task.path in waiting)
    return Backlog(waiting, min(starts, default=NEVER))


def _without_kin(outlines: list[_Outline], wanted: list[_Outline], horizon: int) -> set[str]:
    waiting, families = {outline.task.path for outline in outlines}, defaultdict(list)
    for outline in outlines:
        for session in () if outline.is_helper else outline.sessions:
            families[session].append(outline)
    while wanted:
        waiting -= {outline.task.path for outline in wanted}
        if any(outline.begins is None for outline in wanted):
            return set()
        early = (o for o in wanted if (o.begins or 0) < horizon + _MARGIN_MS)
        begun = sorted(o.begins or 0 for o in filter(_may_be_handed_off, early))
        kin = [
            other for o in wanted for session in o.sessions for other in families.pop(session, ())
        ]
        kin += [o for o in outlines if o.task.path in waiting and _was_open(o, begun)]
        wanted = [outline for outline in kin if outline.task.path in waiting]
    return waiting


def _was_open(outline: _Outline, moments: list[int]) -> bool:
    at = bisect_left(moments, outline.begins or 0)
    could_ask = agents.get(outline.task.agent).supervises
    return could_ask and at < len(moments) and moments[at] <= outline.ends + _MARGIN_MS
