"""Answer a call that is large while the rate may be low."""

import time

from delegation.cache.snapshot import Snapshot
from delegation.config import settings
from delegation.counting.paths import normalize
from delegation.counting.writes import Write
from delegation.gate import advice
from delegation.gate import log as gate_log
from delegation.gate.caller import Caller
from delegation.gate.session_limits import is_capped, may_warn
from delegation.gate.state import load as load_gate
from delegation.gate.status import Gate
from delegation.gate.verdict import DENY, SILENT, WARN, CallSize, size_of
from delegation.hook.dialect import HookReply, ToolCall

_SECONDS_TO_CONFIRM = 2.0


class LargeCall:
    def __init__(self, call: ToolCall, writes: list[Write], caller: Caller) -> None:
        self._call = call
        self._writes = writes
        self._caller = caller
        self._cwd = normalize(call["cwd"])
        self._session = call["session"]
        self._id = call["id"]

    def answer(self, latest: Snapshot) -> HookReply:
        gate, size = self._assess(latest)
        action, _ = gate.decide(size, self._is_capped(gate), is_current=False)
        doubt, current = "", None
        if action == DENY:
            from delegation.ingest import background

            if current := background.wait_for_refresh(_SECONDS_TO_CONFIRM):
                gate, size = self._assess(current)
            else:
                doubt = "the figure could not be confirmed in time"
        elif action == SILENT:
            return {}
        # Parallel calls take turns, so that together they keep to the session's tallies.
        with gate_log.lock():
            action, reason = gate.decide(size, self._is_capped(gate), doubt, bool(current))
            return {} if action == SILENT else self._speak(gate, action, reason, size)

    def _assess(self, latest: Snapshot) -> tuple[Gate, CallSize]:
        gate = Gate(latest, load_gate(), self._cwd, self._caller)
        exclusions, place = settings.exclusions(latest["settings"]), gate.place
        return gate, size_of(self._writes, exclusions, self._cwd, place.root, place.is_delegable)

    def _is_capped(self, gate: Gate) -> bool:
        # The same call, seen by a second copy of the hook, gets the same answer.
        denials = [
            event["at"]
            for event in gate_log.events(session=self._session)
            if event["action"] == DENY and not (self._id and event["call"] == self._id)
        ]
        return is_capped(denials, gate.limits["max_denials"], time.time())

    def _speak(self, gate: Gate, action: str, reason: str, size: CallSize) -> HookReply:
        past, now = gate_log.events(session=self._session), time.time()
        # After a denial, the model and the user both hear at once why the next call passes.
        denied_at = max((event["at"] for event in past if event["action"] == DENY), default=0)
        warnings = [e["at"] for e in past if e["action"] == WARN and e["at"] > denied_at]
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
        return _warning(gate, size, reason, tells_user=not warnings)


def _warning(gate: Gate, size: CallSize, reason: str, tells_user: bool) -> HookReply:
    facts = advice.describe_rate(gate, size.counted, gate.limits["warn_below"])
    if why := reason if gate.state["armed"] else gate.obstacle:
        facts += f" It goes through, as {why}."
    answer: HookReply = {
        "for_model": f"{facts} {advice.how_to_delegate(gate, 'the next one')}".strip()
    }
    if tells_user:
        answer["for_user"] = f"delegation: {facts}"
    return answer


def _denial(gate: Gate, lines: int) -> HookReply:
    facts = advice.describe_rate(gate, lines, gate.limits["block_below"])
    return {
        "decision": DENY,
        "reason": f"{gate.caller.refusal} {facts} {advice.how_to_delegate(gate, 'it')} "
        "Do not split the change or type it another way. If delegating fails, write it again.",
        "for_user": f"delegation denied a call. {facts} "
        "To let it through: `delegation gate pause 1h`.",
    }
