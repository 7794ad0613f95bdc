"""Of many unread logs, those that cannot bear on a recent window, and so can wait.

A log bears on it if it was written to since, is of one family with such a log, or was open when
one began, since it may have handed that one off.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from delegation import agents
from delegation.agents.outline import Outline, may_be_handed_off, outline_of
from delegation.derived.authors import SUPERVISION_MS
from delegation.history.changes import NEVER
from delegation.ingest.reading import Task
from delegation.ingest.summary import Backlog

# With less than this to put off, reading it now costs less than a second update does.
MIN_BYTES = 32 << 20

# For clocks that disagree, and for the time that a started delegate takes to open its log.
_MARGIN_MS = 3_600_000


def of(tasks: Sequence[Task], needed_from: int) -> Backlog:
    horizon = needed_from - SUPERVISION_MS - _MARGIN_MS
    may_wait = [task for task in tasks if agents.get(task.agent).has_outline]
    old = [task for task in may_wait if task.position.modified_ns // 1_000_000 < horizon]
    if sum(task.weight for task in old) < MIN_BYTES:
        return Backlog(set())
    outlines = [outline_of(task.agent, task.path, task.position) for task in may_wait]
    supervising = [o for o in outlines if agents.get(o.agent).supervises]
    # A report says since when there has been a supervisor.
    first = min((o.begins or 0 for o in supervising), default=0)
    wanted = [o for o in outlines if o.ends >= horizon]
    wanted += [o for o in supervising if (o.begins or 0) <= first + _MARGIN_MS]
    waiting = _without_kin(outlines, wanted, horizon)
    starts = (o.begins or 0 for o in supervising if o.path in waiting)
    return Backlog(waiting, min(starts, default=NEVER))


def _without_kin(outlines: list[Outline], wanted: list[Outline], horizon: int) -> set[str]:
    waiting, families = {outline.path for outline in outlines}, defaultdict(list)
    for outline in outlines:
        for session in () if outline.is_helper else outline.sessions:
            families[session].append(outline)
    while wanted:
        waiting -= {outline.path for outline in wanted}
        if any(outline.begins is None for outline in wanted):
            return set()
        early = (o for o in wanted if (o.begins or 0) < horizon + _MARGIN_MS)
        begun = sorted(o.begins or 0 for o in filter(may_be_handed_off, early))
        kin = [
            other for o in wanted for session in o.sessions for other in families.pop(session, ())
        ]
        kin += [o for o in outlines if o.path in waiting and _was_open(o, begun)]
        wanted = [outline for outline in kin if outline.path in waiting]
    return waiting


def _was_open(outline: Outline, moments: list[int]) -> bool:
    at = bisect_left(moments, outline.begins or 0)
    could_ask = agents.get(outline.agent).supervises
    return could_ask and at < len(moments) and moments[at] <= outline.ends + _MARGIN_MS
