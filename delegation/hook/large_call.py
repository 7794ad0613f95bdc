"""Answer a call that is large while the rate may be low."""

from __future__ import annotations

import os
import time

from delegation.config import settings
from delegation.counting.paths import normalize
from delegation.gate import advice as messages
from delegation.gate import log as gate_log
from delegation.gate.roles import Author
from delegation.gate.state import load as load_gate
from delegation.gate.status import Gate
from delegation.gate.tallies import is_capped, may_warn
from delegation.gate.verdict import DENY, SILENT, WARN, Size, size_of
from delegation.hook import text
from delegation.ingest import background

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.cache.snapshot import Snapshot
    from delegation.counting.writes import Write
    from delegation.hook import Payload, Reply

_SECONDS_TO_CONFIRM = 2.0


class LargeCall:
    def __init__(self, payload: Payload, writes: list[Write]) -> None:
        self._payload = payload
        self._writes = writes
        self._cwd = normalize(text(payload, "cwd") or os.getcwd())
        self._session = text(payload, "session_id")
        self._id = text(payload, "tool_use_id")

    def answer(self, latest: Snapshot) -> Reply | None:
        gate, caller, size = self._assess(latest)
        action, _ = gate.decide(caller, size, self._is_capped(gate))
        doubt = ""
        if action == DENY:
            if current := background.wait_for_refresh(_SECONDS_TO_CONFIRM):
                gate, caller, size = self._assess(current)
            else:
                doubt = "the figure could not be confirmed in time"
        elif action == SILENT:
            return None
        # Parallel calls take turns, so that together they keep to the session's tallies.
        with gate_log.lock():
            action, _ = gate.decide(caller, size, self._is_capped(gate), doubt)
            return None if action == SILENT else self._speak(gate, action, size)

    def _assess(self, latest: Snapshot) -> tuple[Gate, Author, Size]:
        gate = Gate(latest, load_gate(), self._cwd)
        caller = Author(
            "claude",
            text(self._payload, "model"),
            subagent=bool(self._payload.get("agent_id")),
            launch=os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""),
            main_model=latest["figures"]["headless"].get(self._session, ""),
        )
        exclusions = settings.exclusions(latest["settings"])
        return gate, caller, size_of(self._writes, exclusions, self._cwd, gate.root)

    def _is_capped(self, gate: Gate) -> bool:
        # The same call, seen by a second copy of the hook, gets the same answer.
        denials = [
            event["at"]
            for event in gate_log.events(self._session)
            if event["action"] == DENY and not (self._id and event["call"] == self._id)
        ]
        return is_capped(denials, gate.limits["max_denials"], time.time())

    def _speak(self, gate: Gate, action: str, size: Size) -> Reply | None:
        past, now = gate_log.events(self._session), time.time()
        warnings = [event["at"] for event in past if event["action"] == WARN]
        if action == WARN and not may_warn(warnings, now):
            return None
        # Recorded first: a denial that cannot be tallied could repeat without end.
        if not any(self._id and (e["call"], e["action"]) == (self._id, action) for e in past):
            gate_log.add(
                {
                    "at": now,
                    "action": action,
                    "session": self._session,
                    "call": self._id,
                    "tool": text(self._payload, "tool_name"),
                    "lines": size.counted,
                    "rate": gate.standing["rate"],
                    "cwd": self._cwd,
                    "path": size.path,
                }
            )
        if action == DENY:
            return messages.denial(gate, size.counted)
        return messages.warning(gate, size.counted, tells_user=not warnings)
