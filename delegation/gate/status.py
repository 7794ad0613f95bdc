"""Gather what the verdict needs from the snapshot and the gate's state."""

from __future__ import annotations

from delegation.cache import snapshot
from delegation.gate import state as gate_state
from delegation.gate import verdict
from delegation.phrases import percent
from delegation.system import repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.agents.adapter import Author
    from delegation.cache.snapshot import Snapshot
    from delegation.gate.state import GateState

# A call that is large whatever the settings.
LARGE_CALL = verdict.Size(1 << 62, 1 << 62, 1 << 62)


class Gate:
    """The gate as it stands in one working directory."""

    def __init__(self, latest: Snapshot, state: GateState, cwd: str) -> None:
        self.latest = latest
        self.state = state
        self.limits = latest["settings"]["gate"]
        self._repository = repository.find(cwd)
        self.root = self._repository.root if self._repository else repository.root_of(cwd)
        self.rates = snapshot.judged_rates(latest, cwd, self.root)
        self.pause_left = gate_state.pause_left(state, self.root)
        self.changes = gate_state.changes(state, latest["settings"]) if state["armed"] else []

    @property
    def obstacle(self) -> str:
        if self.changes:
            before = percent(self.state["rate"])
            return (
                f"the definition changed ({', '.join(self.changes)}; the rate was {before} before)"
            )
        return self.latest["figures"]["obstacle"]

    def decide(
        self, caller: Author, size: verdict.Size, capped: bool = False, doubt: str = ""
    ) -> tuple[str, str]:
        situation = verdict.Situation(
            armed=self.state["armed"],
            paused=self.pause_left > 0,
            ever_delegated=self.latest["figures"]["last_delegated"] > 0,
            obstacle=self.obstacle or doubt,
            merging=bool(self._repository and self._repository.is_merging()),
            capped=capped,
        )
        rules = self.latest["settings"]["roles"]
        return verdict.decide(caller, rules, size, self.rates, self.limits, situation)
