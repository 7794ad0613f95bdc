"""Rows from the jobs folder, which keeps runs for only a week, and scores until now."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from delegation.agents import rows
from delegation.agents.collector import Collector
from delegation.agents.position import Position
from delegation.config import paths
from delegation.counting import COUNTING_VERSION
from delegation.counting.paths import normalize
from delegation.counting.writes import DIFF
from delegation.history import projects, schema
from delegation.jobs import records
from delegation.jobs.records import ACCEPTED, Job, TreeRun
from delegation.phrases import storable
from delegation.system import files

_Tables = dict[str, list[Sequence[object]]]
_Score = tuple[int, str, str, str, str, str, float | None]


class RunRow(NamedTuple):
    """One for each caller, log and session of a run. A later row may repeat it with more known."""

    run: str
    ts: int
    # 0 while it is running.
    ended: int
    cwd: str
    program: str
    caller: str
    session: str
    log: str
    verdict: str


class RunRowCollector:
    def __init__(self) -> None:
        self._scores = files.matching(paths.data("jobs"), ["*.scores"])
        self._tables: _Tables = defaultdict(list)
        self._jobs = {job.id: job for job in records.every()}
        for job in self._jobs.values():
            if job.logs or (job.isolation and job.isolation.tree):
                self._add(job)
        for path in self._scores:
            with suppress(msgspec.DecodeError):
                self._tables["scores"] += msgspec.json.decode(files.read(path), type=list[_Score])
        for folder in {str(score[1]) for score in self._tables["scores"]}:
            self._tables["places"] += projects.find_roots(rows.WorkingFolder(folder, folder, None))

    def packs(self) -> dict[str, bytes]:
        return {
            name: schema.pack(schema.STAGED[name], found)
            for name, found in self._tables.items()
            if found
        }

    def note_stored(self) -> None:
        files.remove_paths(self._scores)

    def _add(self, job: Job) -> None:
        plan, logs, threads = job.isolation, list(map(storable, job.logs)), job.threads
        if plan:
            root = normalize(plan.root)
            self._tables["places"] += projects.find_roots(rows.WorkingFolder(root, root, None))
            self._tables["places"].append(
                projects.FolderRoot(normalize(plan.tree), root, "", projects.TREE)
            )
            if job.ended and not logs:
                logs = threads = [self._add_diff(job, plan)]
        times = (int(job.started * 1000), int((job.ended or 0) * 1000))
        verdict = self._verdict(job)
        self._tables["runs"] += [
            RunRow(job.id, *times, normalize(job.cwd), job.program, caller, thread, log, verdict)
            for caller in job.asked_by or [""]
            for log in logs or [""]
            for thread in [name for name in threads if name in log] or threads or [""]
        ]

    def _verdict(self, job: Job) -> str:
        """Return a run's verdict. Work that a later run has brought to acceptance is accepted."""
        later = self._jobs.get(job.continued_by) if job.isolation else None
        if later and self._verdict(later) == ACCEPTED:
            return ACCEPTED
        return job.verdict

    def _add_diff(self, job: Job, plan: TreeRun) -> str:
        """Count a delegate that has no log by what it changed, and return its session's name."""
        name, tree = f"run-{job.id}", normalize(plan.tree)
        found = Collector(job.program, name, Position(0, 0, 0, 0))
        found.started = int(job.started * 1000)
        context, at = (
            found.context(rows.SessionContext(name, tree, launch=DIFF)),
            int((job.ended or 0) * 1000),
        )
        typed = [file for file in plan.edited if file.is_typed and file.added + file.removed]
        for part, file in enumerate(typed):
            where = (context, name, 0, at, False, part)
            what = (DIFF, f"{tree}/{file.path}", file.added, file.removed)
            found.writes.append(rows.WriteRow(*where, *what, True, rows.RAN, COUNTING_VERSION))
        found.outcome(name, 0, rows.RAN)
        for table, made in found.tables().items():
            self._tables[table] += made
        return name
