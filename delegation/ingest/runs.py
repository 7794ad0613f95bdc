"""Rows for the runs in the jobs folder, which keeps them for only a week."""

from typing import NamedTuple

from delegation.counting.paths import normalize
from delegation.jobs import records
from delegation.phrases import storable


class Run(NamedTuple):
    """One for each caller and log of a run. A later row may repeat it with more known."""

    run: str
    ts: int
    # 0 while it is running.
    ended: int
    cwd: str
    program: str
    caller: str
    # The id that the delegate printed, if any.
    session: str
    log: str
    verdict: str = ""


def rows() -> list[Run]:
    return [
        Run(
            job.id,
            int(job.started * 1000),
            int((job.ended or 0) * 1000),
            normalize(job.cwd),
            job.program,
            caller,
            job.thread,
            storable(log),
        )
        for job in records.every()
        if job.ended or job.logs
        for caller in job.asked_by or [""]
        for log in job.logs or [""]
    ]
