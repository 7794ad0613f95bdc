"""Read a log afresh and keep the calls themselves, in memory only, to show or check a count."""

import os
from typing import NamedTuple

from delegation import agents
from delegation.agents.collector import Collector, hash_call_input
from delegation.agents.listing import LogFile
from delegation.agents.position import Position


class Call(NamedTuple):
    tool: str
    fields: object
    cwd: str


class _Tracer(Collector):
    def __init__(self, log: LogFile, wanted: set[str]) -> None:
        super().__init__(log.agent, log.path, Position.start_of(log))
        self._wanted = wanted
        self.calls: dict[str, Call] = {}

    def call(
        self,
        context: int,
        call_id: str,
        timestamp: object,
        tool: str,
        fields: object,
        cwd: str,
        from_event: bool = False,
        began: int = 0,
    ) -> int:
        if f"{call_id}#{hash_call_input(fields):x}" in self._wanted:
            call_id += f"#{hash_call_input(fields):x}"
        # As in the history, typed text is preferred to an event about it.
        if call_id in self._wanted and not (from_event and call_id in self.calls):
            self.calls[call_id] = Call(tool, fields, cwd)
        return 0


def read_calls(agent: str, path: str, call_ids: set[str]) -> dict[str, Call]:
    """Read those of the calls that the log still holds."""
    try:
        tracer = _Tracer(LogFile(agent, path, os.stat(path)), call_ids)
        tracer.read()
    except OSError:
        return {}
    return tracer.calls


def line_number(agent: str, path: str, call_id: str) -> int | None:
    """Return the first line of a plain log that names the call and is not just a note about it."""
    if not path.endswith(".jsonl"):
        return None
    needle, first = b'"%s"' % call_id.partition("#")[0].encode(), None
    with open(path, "rb") as log:
        for number, line in enumerate(log, 1):
            if needle in line:
                if agents.get(agent).call_mark in line:
                    return number
                first = first or number
    return first
