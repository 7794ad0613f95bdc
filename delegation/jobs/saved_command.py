"""The command and the brief of a run in a tree, which `jobs continue` needs again."""

import json
import os
from typing import NamedTuple

from delegation.errors import DelegationError
from delegation.jobs.records import Job
from delegation.system import files


class Request(NamedTuple):
    command: list[str]
    # Every brief so far, in order.
    brief: str

    def with_further(self, brief: str) -> Request:
        """Return the request for a delegate that does not remember the earlier briefs."""
        lead = "The work so far is in the project's files. Go on with it as follows."
        return Request(self.command, f"{self.brief}\n\n# Further brief\n\n{lead}\n\n{brief}")


def of(command: list[str], brief: bytes) -> Request:
    return Request(command, os.fsdecode(brief))


def save(job: Job, request: Request) -> None:
    files.replace(job.file("request"), json.dumps(request).encode(), durable=False)


def load(job: Job) -> Request:
    try:
        return Request(*json.loads(files.read(job.file("request"))))
    except ValueError:
        raise DelegationError(f"the command of run {job.id} is not kept") from None
