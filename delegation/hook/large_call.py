"""Answer a call that is large while the rate may be low."""

from __future__ import annotations

import time

from delegation.agents.adapter import Author
from delegation.config import settings
from delegation.counting.paths import normalize
from delegation.gate import advice
from delegation.gate import log as gate_log
from delegation.gate.state import load as load_gate
from delegation.gate.status import Gate
from delegation.gate.tallies import is_capped, may_warn
from delegation.gate.verdict import DENY, SILENT, WARN, Size, size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.cache.snapshot import Snapshot
    from delegation.counting.writes import Write
    from delegation.hook.records import Answer, ToolCall

_SECONDS_TO_CONFIRM = 2.0


class LargeCall:
    def __init__(self, call: ToolCall, writes: list[Write]) -> None:
        self._call = call
        self._writes = writes
        self._cwd = normalize(call["cwd"])
        self._session = call["session"]
        self._id = call["id"]

    def answer(self, latest: Snapshot) -> Answer:
        gate, caller, size = self._assess(latest)
        action, _ = gate.decide(caller, size, self._is_capped(gate))
        doubt = ""
        if action == DENY:
            from delegation.ingest import background

            if current := background.wait_for_refresh(_SECONDS_TO_CONFIRM):
                gate, caller, size = self._assess(current)
            else:
                doubt = "the figure could not be confirmed in time"
        elif action == SILENT:
            return {}
        # Parallel calls take turns, so that together they keep to the session's tallies.
        with gate_log.lock():
            action, _ = gate.decide(caller, size, self._is_capped(gate), doubt)
            return {} if action == SILENT else self._speak(gate, action, size)

    def _assess(self, latest: Snapshot) -> tuple[Gate, Author, Size]:
        gate, call = Gate(latest, load_gate(), self._cwd), self._call
        main_model = latest["figures"]["headless"].get(self._session, "")
        caller = Author(
            call["agent"], call["model"], call["subagent"], call["launch"], main_model=main_model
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

    def _speak(self, gate: Gate, action: str, size: Size) -> Answer:
        past, now = gate_log.events(self._session), time.time()
        warnings = [event["at"] for event in past if event["action"] == WARN]
        if action == WARN and not may_warn(warnings, now):
            return {}
        # Recorded first: a denial that cannot be tallied could repeat without end.
        if not any(self._id and (e["call"], e["action"]) == (self._id, action) for e in past):
            gate_log.add(
                {
                    "at": now,
                    "action": action,
                    "session": self._session,
                    "call": self._id,
                    "tool": self._call["tool"],
                    "lines": size.counted,
                    "rate": gate.rates["rate"],
                    "cwd": self._cwd,
                    "path": size.path,
                }
            )
        if action == DENY:
            return _denial(gate, size.counted)
        return _warning(gate, size.counted, tells_user=not warnings)


def _warning(gate: Gate, lines: int, tells_user: bool) -> Answer:
    facts = advice.facts(gate, lines, gate.limits["warn_below"])
    facts += f" It is only a warning, as {gate.obstacle}." if gate.obstacle else ""
    answer: Answer = {"for_model": f"{facts} {advice.how_to_delegate(gate, 'the next one')}"}
    if tells_user:
        answer["for_user"] = f"delegation: {facts}"
    return answer


def _denial(gate: Gate, lines: int) -> Answer:
    facts = advice.facts(gate, lines, gate.limits["block_below"])
    return {
        "decision": DENY,
        "reason": f"Denied; nothing was written. {facts} {advice.how_to_delegate(gate, 'it')} "
        "Do not split the change or type it another way.",
        "for_user": f"delegation denied a call. {facts} "
        "To let it through: `delegation gate pause 1h`.",
    }
