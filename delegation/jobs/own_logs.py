"""Find the logs that are a run's own. Their growth is progress, and their lines are its work."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from delegation import agents
from delegation.agents.adapter import AuthorTraits
from delegation.agents.collector import Collector
from delegation.agents.listing import DATABASE, Listing, LogFile
from delegation.agents.position import Position
from delegation.config import paths, settings
from delegation.counting.paths import is_inside, normalize
from delegation.counting.shell.arguments import program_name
from delegation.errors import DelegationError
from delegation.jobs import records
from delegation.jobs.records import Job
from delegation.system import processes
from delegation.system.lock import Lock

_HEADER_BYTES = 4 << 10
_PROMPT_BYTES = 2 << 20
_PIECES = 20


def _head(path: str, size: int) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(size)
    return b""


class _Session(NamedTuple):
    id: str
    started: int
    is_here: bool
    by_program: bool


class LogFinder:
    """Finds a run's logs. Make it before the command starts, so that it can tell new from old."""

    def __init__(self, job: Job, command: Sequence[str], brief: bytes, folder: str) -> None:
        self._job, self._folder = job, normalize(folder)
        try:
            self._roots = agents.roots(settings.load()["logs"])
        except DelegationError:
            self._roots = agents.roots({})
        self._before = {path: log.signature for path, log in Listing(self._roots).logs.items()}
        self._seen = dict(self._before)
        self._named = {program_name(word) for word in command[:6]}
        # Words that JSON leaves as they are.
        prompt = brief or max(command[1:], key=len, default="").encode(errors="replace")
        pieces = re.findall(rb"\w[\w ,.:-]{10,}\w", prompt)
        self._prompt = pieces[:_PIECES] + pieces[-_PIECES:]
        self._sessions: dict[str, _Session] = {}
        self._foreign: set[str] = set()
        self._written: int | None = None

    def look(self, printed: list[str], is_last: bool = False) -> bool:
        """Name the run's logs in the job, and say whether any that may be its own has grown."""
        job, members = (
            self._job,
            processes.find_marked_processes(self._job.marker, filter(None, [self._job.process])),
        )
        written_before, self._written = self._written, processes.bytes_written(members)
        logs = Listing(self._roots).logs
        grown = {path for path, log in logs.items() if log.signature != self._seen.get(path)}
        self._seen = {path: log.signature for path, log in logs.items()}
        if (
            members
            and written_before is not None
            and written_before == processes.bytes_written(members)
        ):
            # None of the run's processes wrote meanwhile, so these are another's.
            self._foreign |= grown
        for member in members:
            with suppress(*processes.GONE):
                self._named.update(map(program_name, member.cmdline()[:2]))
        changed = [log for log in logs.values() if log.signature != self._before.get(log.path)]
        unowned = [log for log in changed if log.path not in job.logs]
        held_open = processes.open_paths(members) if unowned else set()
        job.threads += [name for name in printed[:1] if name not in job.threads]
        for log in unowned:
            if log.path in held_open or self._is_surely_own(log, printed):
                self._own(log, printed)
        likely = [log for log in unowned if not printed and self._is_likely(log)]
        if likely:
            self._claim(likely, is_last)
        return not grown.isdisjoint((*job.logs, *(log.path for log in likely)))

    def _own(self, log: LogFile, printed: Sequence[str] = ()) -> None:
        job, session = self._job, self._sessions.get(log.path)
        job.logs, job.agent = sorted({*job.logs, log.path}), log.agent
        job.resumed |= log.path in self._before
        named = [name for name in printed if name in log.path] or ([session.id] if session else [])
        job.threads += [name for name in named if name not in job.threads]

    def _is_surely_own(self, log: LogFile, printed: list[str]) -> bool:
        if log.path.endswith(DATABASE):
            return log.agent in self._named
        if log.path in self._before:
            # Later output can quote any id.
            return any(name in log.path for name in printed[:1] if name not in self._job.asked_by)
        # A sub-agent's header names the thread that started it.
        named = log.path.encode(errors="replace") + _head(log.path, _HEADER_BYTES)
        ours = {*printed, *self._job.threads} - {*self._job.asked_by}
        if any(name.encode() in named for name in ours):
            return True
        return bool(self._job.isolation and (session := self._session(log)) and session.is_here)

    def _is_likely(self, log: LogFile) -> bool:
        """Say whether a log is probably this run's. A wrong guess here only spares a run."""
        if log.path in self._foreign or log.path in self._job.logs or log.path.endswith(DATABASE):
            return False
        session = self._session(log)
        if not session or not session.is_here or session.id in self._job.asked_by:
            return False
        return session.by_program or (log.agent in self._named and self._has_prompt(log))

    def _claim(self, likely: list[LogFile], is_last: bool) -> None:
        """Claim logs for this run alone, since several runs may work in one folder."""
        job = self._job
        with Lock(paths.data("jobs.lock"), timeout=30):
            others = list(filter(job.overlaps, records.every()))
            free = [log for log in likely if not any(log.path in other.logs for other in others)]
            own = list(filter(self._has_prompt, free))
            if is_last and not own and not job.logs:
                free.sort(
                    key=lambda log: (log.path in self._before, self._sessions[log.path].started)
                )
                rivals = any(not other.ended and not other.logs for other in others)
                own = free[:1] if rivals else free
            for log in own:
                self._own(log)
            if own:
                job.save()

    def _has_prompt(self, log: LogFile) -> bool:
        with suppress(OSError), open(log.path, "rb") as file:
            file.seek(self._before.get(log.path, (0,))[0])
            added = file.read(_PROMPT_BYTES)
            return bool(self._prompt) and all(piece in added for piece in self._prompt)
        return False

    def _session(self, log: LogFile) -> _Session | None:
        known = self._sessions.get(log.path)
        if known and (known.by_program or not known.is_here or log.agent not in self._named):
            return known
        found = Collector(log.agent, log.path, Position.start_of(log))
        with suppress(OSError):
            found.read()
        if contexts := found.contexts():
            last, agent = contexts[-1], agents.get(log.agent)
            author = AuthorTraits(
                log.agent, last.model, last.subagent, last.launch, last.originator
            )
            is_here = any(is_inside(context.cwd, self._folder) for context in contexts)
            by_program = agent.is_started_by_program(author)
            self._sessions[log.path] = _Session(last.session, found.started, is_here, by_program)
        return self._sessions.get(log.path)
