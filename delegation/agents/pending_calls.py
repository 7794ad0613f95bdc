"""Pair each result with its own call, also where a provider gives many calls one id."""

import re

import msgspec

from delegation.agents.collector import Collector
from delegation.agents.rows import NUMBERED_ID

_RECENT_CALLS = 16
_MAX_PENDING = 100_000


class PendingCalls(msgspec.Struct):
    """Calls that await results, each as its digest, or as 0 if its result does not matter."""

    calls: dict[str, list[int]] = {}
    # An event can come after its call's result.
    answered: dict[str, int] = {}
    # How far calls got whose results came first, where the id alone would not find them.
    early: dict[str, int] = {}
    # The context, time and tool of MCP calls, whose results may name a session.
    bridges: dict[str, tuple[int, int, str]] = {}

    def expect(self, call_id: str, digest: int, found: Collector, alongside: bool = False) -> None:
        """Note a call, which replaces earlier ones with its id unless it was made `alongside`."""
        if self.early and call_id in self.early:
            level = self.early.pop(call_id)
            if digest:
                found.outcome(call_id, digest, level)
        elif alongside and call_id in self.calls:
            self.calls[call_id].append(digest)
        else:
            self.calls[call_id] = [digest]

    def digest_of(self, call_id: str) -> int | None:
        """Return a call's digest, or None if no such call was seen."""
        digests = self.calls.get(call_id)
        return digests[0] if digests else self.answered.get(call_id)

    def passes_over(self, call_id: str) -> bool:
        """Take the result if it does not matter, and say so."""
        digests = self.calls.get(call_id)
        if not digests or digests[0]:
            return False
        self.take(call_id)
        return True

    def take(self, call_id: str) -> int | None:
        digests = self.calls.get(call_id)
        if not digests:
            return None
        digest = self.answered[call_id] = digests.pop(0)
        if not digests:
            del self.calls[call_id]
        return digest

    def settle(self, call_id: str, level: int, found: Collector) -> None:
        digest = self.take(call_id)
        if digest:
            found.outcome(call_id, digest, level)
        elif digest is None and re.search(NUMBERED_ID, call_id):
            self.early[call_id] = level
        elif digest is None:
            found.outcome(call_id, 0, level)

    def trim(self) -> None:
        """Bound what is kept between reads. A result whose call is dropped joins by its id."""
        for call_id in list(self.calls)[:-_RECENT_CALLS]:
            if len(self.calls) > _MAX_PENDING or not any(self.calls[call_id]):
                del self.calls[call_id]
        for recent in (self.answered, self.early, self.bridges):
            for call_id in list(recent)[:-_RECENT_CALLS]:
                del recent[call_id]
