"""Tell whether a run is getting anywhere: does its output grow, or a log that is its own?"""

import re
from collections.abc import Sequence
from contextlib import suppress

from delegation import agents
from delegation.agents.listing import DATABASE, Listing
from delegation.config import settings
from delegation.counting.shell.arguments import program_name
from delegation.errors import DelegationError
from delegation.jobs import processes
from delegation.jobs.records import Job
from delegation.system import files

_HEAD_BYTES = 64 << 10
_HEADER_BYTES = 4 << 10


def _head(path: str, size: int) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(size)
    return b""


class Progress:
    """Make it before the command starts, so that it can tell new logs from old."""

    def __init__(self, job: Job, command: Sequence[str]) -> None:
        self._job = job
        try:
            self._roots = agents.roots(settings.load()["logs"])
        except DelegationError:
            self._roots = agents.roots({})
        self._before = {path: log.signature for path, log in Listing(self._roots).logs.items()}
        named = (program_name(word) for word in command[:6])
        self._agent = next((name for name in named if name in agents.NAMES), "")
        # Any agent's, since a wrapper script can hide which one runs.
        prefixes = b"|".join(agent.session_prefix for agent in agents.every())
        self._session_id = re.compile(rb"(?:%s)([\w-]{8,})" % prefixes, re.IGNORECASE)
        self._output_size = 0
        self._log_states: dict[str, tuple[int, ...]] = {}

    def output_grew(self) -> bool:
        before, self._output_size = self._output_size, files.size(self._job.output)
        return self._output_size != before

    def logs_grew(self) -> bool:
        """Look for the run's own logs, which the job then names."""
        job, logs = self._job, Listing(self._roots).logs
        if not job.thread and (match := self._session_id.search(_head(job.output, _HEAD_BYTES))):
            job.thread = match[1].decode()
        changed = [log for log in logs.values() if log.signature != self._before.get(log.path)]
        held_open = processes.open_paths(processes.tree(job)) if changed and not job.thread else ()
        own = {
            log.path
            for log in changed
            if log.path in job.logs or log.path in held_open or self._is_own(log.path, log.agent)
        }
        job.logs, job.resumed = sorted(own), not own.isdisjoint(self._before)
        before, self._log_states = self._log_states, {path: logs[path].signature for path in own}
        return self._log_states != before

    def _is_own(self, path: str, agent: str) -> bool:
        thread, is_new = self._job.thread, path not in self._before
        if path.endswith(DATABASE):
            return agent == self._agent
        if thread:
            # A sub-agent's header names the thread that started it.
            return thread in path or (is_new and thread.encode() in _head(path, _HEADER_BYTES))
        # With no id to go by, a wrong guess only spares a run.
        return is_new and agent == self._agent and not agents.get(agent).always_prints_session
