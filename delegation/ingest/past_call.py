"""Explain a call from the history: from its log while that lasts, and else from its rows."""

from collections.abc import Iterator
from typing import NamedTuple

from delegation.errors import UsageError
from delegation.ingest import tracing
from delegation.queries import calls
from delegation.queries.explanation import ExplainedWrite, Explanation, explain
from delegation.queries.ledger import Ledger
from delegation.queries.window import Zone


class CallSource(NamedTuple):
    agent: str
    model: str
    role: str
    project: str
    session: str
    log: str
    id: str
    line: int | None
    note: str
    time: str


def find(ledger: Ledger, prefix: str) -> tuple[CallSource, Explanation]:
    writes = calls.starting_with(ledger, prefix)
    if not writes:
        raise UsageError(f"no call {prefix!r} wrote any lines; `delegation top` lists some")
    first = writes[0]
    if first.call_id not in (prefix, writes[-1].call_id):
        raise UsageError(f"several calls begin with {prefix!r}; give more of the id")
    writes = [write for write in writes if write.call_id == first.call_id]
    who = (first.agent, first.model, first.role, first.project, first.session)
    time = Zone(ledger.settings["timezone"]).timestamp(first.ts / 1000)
    for log in _logs(ledger, first):
        if call := tracing.read_calls(first.agent, log, {first.call_id}).get(first.call_id):
            line = tracing.line_number(first.agent, log, first.call_id)
            took_effect = all(write.took_effect for write in writes)
            found = explain(*call) if took_effect else _from_rows(writes)
            return CallSource(*who, log, first.call_id, line, "", time), found
    note = "The log no longer holds it; this is from the history."
    return CallSource(*who, first.log, first.call_id, None, note, time), _from_rows(writes)


def _logs(ledger: Ledger, write: calls.StoredWrite) -> Iterator[str]:
    yield write.log
    # The log may have moved since, or a fork may hold a copy.
    yield from set(calls.logs_with(ledger, write.call_id)) - {write.log}


def _from_rows(writes: list[calls.StoredWrite]) -> Explanation:
    found = Explanation([], [])
    for write in writes:
        why_not = write.excluded
        if not (why_not or write.took_effect):
            why_not = "the log does not show that it took effect"
        what, why = f"+{write.added} -{write.removed}", why_not or "it took effect"
        lines = write.added + write.removed
        piece = ExplainedWrite(lines, what, write.file or None, why, write.channel)
        (found.not_counted if why_not else found.counted).append(piece)
    return found
