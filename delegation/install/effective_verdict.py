"""What each supervising client would really get from the gate in this folder."""

from typing import NamedTuple

from delegation.cache.snapshot import Snapshot
from delegation.gate import advice, state
from delegation.gate.status import LARGE_CALL, Gate
from delegation.gate.verdict import SILENT
from delegation.hook import dialects
from delegation.hook.claude import CLAUDE
from delegation.hook.dialect import Dialect
from delegation.install import health, hook_file


class EffectiveVerdict(NamedTuple):
    dialect: Dialect
    gate: Gate
    hooks: health.HookHealth
    action: str
    reason: str

    def describe(self) -> str:
        if self.hooks.status == health.BROKEN:
            return f"The gate does nothing, as {self.reason}. {self.hooks.next_step}"
        told = advice.describe_gate(self.gate, self.action, self.reason)
        if self.hooks.status == health.MISSING:
            return f"The hooks are {self.hooks.detail}. {self.hooks.next_step} With them: {told}"
        return told


def gate_for(dialect: Dialect, latest: Snapshot, cwd: str) -> Gate:
    """Return the gate for a session like that client's latest."""
    sessions = [
        known for known in latest["figures"]["supervisors"] if known["agent"] == dialect.agent
    ]
    caller = dialect.caller_like(sessions[0] if sessions else None, cwd)
    return Gate(latest, state.load(), cwd, caller)


def for_client(dialect: Dialect, latest: Snapshot, cwd: str) -> EffectiveVerdict:
    gate, hooks = gate_for(dialect, latest, cwd), health.check_hooks(dialect, cwd)
    if hooks.status == health.BROKEN:
        return EffectiveVerdict(dialect, gate, hooks, SILENT, hooks.detail)
    return EffectiveVerdict(dialect, gate, hooks, *gate.decide(LARGE_CALL))


def clients(latest: Snapshot) -> list[Dialect]:
    """List the clients with our hooks, or else those that supervise, the latest first."""
    every = dialects.every()
    active = [known["agent"] for known in latest["figures"]["supervisors"]]
    ordered = [every[name] for name in dict.fromkeys((*active, *every)) if name in every]
    installed = [dialect for dialect in ordered if hook_file.installed_files(dialect)]
    return installed or [dialect for dialect in ordered if dialect.agent in active] or [CLAUDE]
