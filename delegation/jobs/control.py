"""Start a run, wait for it and stop it."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import psutil

from delegation import agents
from delegation.agents import launching
from delegation.counting.shell.arguments import program_name
from delegation.jobs import records
from delegation.jobs.records import Job, TreeRun
from delegation.phrases import storable
from delegation.system import detached, files, processes

_SECONDS_TO_STOP = 12


def start(
    command: list[str],
    brief: IO[bytes] | None,
    timeout: float,
    idle: float,
    detach: bool,
    isolation: TreeRun | None,
) -> Job:
    records.prune()
    program = storable(os.path.basename(command[0])[:40])
    cwd = storable(os.getcwd())
    job = Job(os.urandom(4).hex(), program, cwd, time.time(), timeout, idle, isolation=isolation)
    variables = (agent.session_variable for agent in agents.every() if agent.session_variable)
    job.asked_by = [storable(os.environ[name]) for name in variables if os.environ.get(name)]
    job.is_delegate = launching.starts_writing_delegate([program_name(command[0]), *command[1:]])
    for pid in () if detach else (os.getpid(), os.getppid()):
        # In a container the caller can be out of sight.
        with suppress(psutil.Error):
            job.callers.append(processes.identify(pid))
    files.replace(job.output, b"", durable=False)
    job.save()
    detached.start(detached.python_command("delegation.jobs.runner", job.id, *command), brief)
    if brief:
        brief.close()
    return job


def wait(job_id: str, seconds: float = float("inf"), on_look: Callable[[Job], object] = id) -> Job:
    """Return the job once it has ended, or as it stands after `seconds`.

    Until then, `on_look` is given the job each time that it is looked at.
    """
    deadline = time.monotonic() + seconds
    while not (job := records.read_with_live_status(job_id)).ended and time.monotonic() < deadline:
        on_look(job)
        time.sleep(0.01)
    return job


def stop(job_id: str) -> Job:
    job = records.read_with_live_status(job_id)
    if not job.ended:
        job.flag("stop")
        job = wait(job_id, _SECONDS_TO_STOP)
    # With its runner dead or frozen, the rest of a run can still be there.
    job.left_running = processes.end_tree(job.marker, filter(None, [job.process])).left
    if not job.ended:
        job.finish(records.INTERRUPTED, 130, "it was told to stop")
    return job
