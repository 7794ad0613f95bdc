"""Gather what the verdict needs, for one caller in one folder."""

from delegation.cache import snapshot
from delegation.cache.snapshot import Snapshot
from delegation.gate import attempts, verdict
from delegation.gate import state as gate_state
from delegation.gate.caller import Caller
from delegation.gate.place import Place
from delegation.gate.routes import Routes
from delegation.phrases import percent

# A call that is large whatever the settings.
LARGE_CALL = verdict.CallSize(1 << 62, 1 << 62, 1 << 62)


class Gate:
    """The hooks, the banner, `gate status` and `doctor` all ask this, so they cannot disagree."""

    def __init__(
        self, latest: Snapshot, state: gate_state.GateState, cwd: str, caller: Caller
    ) -> None:
        self.latest, self.state, self.caller = latest, state, caller
        self.limits = latest["settings"]["gate"]
        self.place = Place(cwd)
        self.rates = snapshot.judged_rates(latest, self.place.cwd, self.place.root)
        self.pause_left = gate_state.pause_left(state, self.place.root)
        settings = latest["settings"]
        self.changes = gate_state.definition_changes(state, settings) if state["armed"] else []
        self.role = caller.role(latest["settings"]["roles"])
        self.routes = Routes(latest, state["programs"], self.place)
        self.advice = self.routes.advice(caller)

    @property
    def obstacle(self) -> str:
        if self.changes:
            changed, before = ", ".join(self.changes), percent(self.state["rate"])
            return f"its definition changed ({changed}; the rate was {before} before)"
        return self.latest["figures"]["obstacle"] or self.caller.doubt or self.advice.obstacle

    def decide(
        self, size: verdict.CallSize, capped: bool = False, doubt: str = "", is_current: bool = True
    ) -> tuple[str, str]:
        """Return the action and its reason. Only a current snapshot can show a failed attempt."""
        repository, armed = self.place.repository, self.state["armed"]
        obstacle = self.obstacle or doubt
        if armed and is_current and not obstacle:
            obstacle = attempts.why_attempt_failed(self.latest, self.place, self.state["armed_at"])
        situation = verdict.Situation(
            armed=armed,
            paused=self.pause_left > 0,
            ever_delegated=self.latest["figures"]["last_delegated"] > 0,
            obstacle=obstacle,
            merging=bool(repository and repository.is_merging()),
            capped=capped,
        )
        return verdict.decide(self.role, size, self.rates, self.limits, situation)
