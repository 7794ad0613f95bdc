"""The process that sees a run to its end.

It is apart from `delegation run`, so that even `kill -9` of that leaves nothing running.
"""

import os
import signal
import sys

from delegation import faults
from delegation.cache import idle_trees
from delegation.errors import DelegationError, describe_bug
from delegation.jobs import records
from delegation.jobs.monitor import EndedError, Monitor, RunEnding
from delegation.jobs.records import FAILED, Job
from delegation.system.lock import Lock
from delegation.system.processes import ENDING_SIGNALS


def run(job: Job, command: list[str]) -> RunEnding:
    for number in ENDING_SIGNALS:
        signal.signal(number, lambda *_: job.flag("stop"))
    monitor, brief = Monitor(job), sys.stdin.buffer.read()
    try:
        if not job.isolation:
            return monitor.run(command, brief, os.getcwd(), dict(os.environ))
        from delegation.jobs import isolated

        return isolated.run(job, job.isolation, monitor, command, brief)
    except EndedError as error:
        return error.ending
    except (DelegationError, OSError) as error:
        return RunEnding(FAILED, getattr(error, "exit_code", 1), str(error))
    except Exception as error:
        faults.record("run", error, disables_gate=False)
        return RunEnding(FAILED, 1, f"a fault of ours ({describe_bug(error)}); please report it")


if __name__ == "__main__":
    record = records.read(sys.argv[1])
    with Lock(record.file("lock"), timeout=5):
        record.finish(*run(record, sys.argv[2:]))
    if record.isolation:
        # Only now, so that nobody waits for it, and elsewhere, so that no folder is held busy.
        os.chdir(os.sep)
        idle_trees.trim()
