"""Tell whether a run is getting anywhere: does its output grow, or a log that is its own?"""

import re
from collections.abc import Sequence
from contextlib import suppress

from delegation.agents import registry as agents
from delegation.agents.listing import DATABASE, Listing
from delegation.config.settings import DEFAULTS
from delegation.counting.shell.arguments import program_name
from delegation.errors import DelegationError
from delegation.jobs import processes
from delegation.jobs.records import Job
from delegation.system import files

_THREAD = re.compile(
    rb'(?:session id:(?:\x1b\[\d*m)? |"(?:thread_id|session_?id)": ?"|copilot --resume[= ])'
    rb"([\w-]{8,})",
    re.IGNORECASE,
)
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
            self._roots = agents.roots(agents.load_settings())
        except DelegationError:
            self._roots = agents.roots(DEFAULTS)
        self._before = Listing(self._roots).logs
        named = (program_name(word).removesuffix(".cmd") for word in command[:6])
        self._agent = next((name for name in named if name in agents.AGENTS), "")
        self._output_size = 0
        self._log_states: dict[str, int] = {}

    def output_grew(self) -> bool:
        before, self._output_size = self._output_size, (files.signature(self._job.output) or [0])[0]
        return self._output_size != before

    def logs_grew(self) -> bool:
        """Look for the run's own logs, which the job then names."""
        job, logs = self._job, Listing(self._roots).logs
        if not job.thread and (match := _THREAD.search(_head(job.output, _HEAD_BYTES))):
            job.thread = match[1].decode()
        changed = {path: log for path, log in logs.items() if log != self._before.get(path)}
        held_open = processes.open_paths(processes.tree(job)) if changed and not job.thread else ()
        own = {
            path
            for path, (agent, _) in changed.items()
            if path in job.logs or path in held_open or self._is_own(path, agent)
        }
        job.logs, job.resumed = sorted(own), not own.isdisjoint(self._before)
        before, self._log_states = self._log_states, {path: hash(logs[path][1]) for path in own}
        return self._log_states != before

    def _is_own(self, path: str, agent: str) -> bool:
        thread, is_new = self._job.thread, path not in self._before
        if path.endswith(DATABASE):
            return agent == self._agent
        if thread:
            # A sub-agent's header names the thread that started it.
            return thread in path or (is_new and thread.encode() in _head(path, _HEADER_BYTES))
        # Codex always prints its thread. The others may not, and a wrong guess only spares a run.
        return is_new and agent == self._agent != "codex"
