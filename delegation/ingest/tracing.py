"""Read a log afresh and keep the calls themselves, in memory only, to show or check a count."""

from typing import NamedTuple

from delegation.agents.collector import Collector
from delegation.agents.registry import AGENTS
from delegation.cache.positions import Position
from delegation.system import files


class Call(NamedTuple):
    tool: str
    fields: object
    cwd: str


class _Tracer(Collector):
    def __init__(self, agent: str, path: str, wanted: set[str]) -> None:
        super().__init__(agent, path)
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
    ) -> bool:
        # As in the history, typed text is preferred to an event about it.
        if call_id in self._wanted and not (from_event and call_id in self.calls):
            self.calls[call_id] = Call(tool, fields, cwd)
        return False


def trace(agent: str, path: str, call_ids: set[str]) -> dict[str, Call]:
    """Those of the calls that the log still holds."""
    size, modified, changed, inode = files.signature(path) or (0, 0, 0, 0)
    tracer = _Tracer(agent, path, call_ids)
    try:
        AGENTS[agent].read(tracer, Position((size, modified, changed, inode)))
    except OSError:
        return {}
    return tracer.calls


def line_number(path: str, call_id: str) -> int | None:
    """The first line of a plain log that names the call and is not just a note about it."""
    if not path.endswith(".jsonl"):
        return None
    needle, first = f'"{call_id}"'.encode(), None
    with open(path, "rb") as log:
        for number, line in enumerate(log, 1):
            if needle in line:
                if any(
                    mark in line for mark in (b'"tool_use"', b'_call"', b'"tool.execution_start"')
                ):
                    return number
                first = first or number
    return first
