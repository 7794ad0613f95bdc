"""See the model try to delegate. The gate later looks at what came of it."""

import time

from delegation.cache.snapshot import Snapshot
from delegation.counting.calls import SHELL_TOOLS
from delegation.counting.paths import normalize
from delegation.hook.dialect import ToolCall

_SPAWNING = ("Agent", "Task")


def _field(call: ToolCall, key: str) -> str:
    return str(call["fields"].get(key) or "") if isinstance(call["fields"], dict) else ""


def may_be_delegating(call: ToolCall, latest: Snapshot) -> bool:
    """Say whether a call could be an attempt to delegate. This imports nothing."""
    routes = latest["figures"]["routes"]
    if call["tool"] not in SHELL_TOOLS:
        return call["tool"] in _SPAWNING or any(call["tool"] == r["tool"] != "" for r in routes)
    command, chosen = _field(call, "command"), latest["settings"]["gate"]["delegate_command"]
    names = ("delegation", chosen, *(route["agent"] for route in routes))
    return any(name in command for name in names)


def record_if_delegating(call: ToolCall, latest: Snapshot) -> None:
    from delegation.gate import log as gate_log
    from delegation.gate import state

    if state.load()["armed"] and _is_attempt(call, latest):
        with gate_log.lock():
            gate_log.add(
                {
                    "at": time.time(),
                    "action": gate_log.ATTEMPT,
                    "session": call["session"],
                    "call": call["id"],
                    "tool": call["tool"],
                    "lines": 0,
                    "rate": None,
                    "cwd": normalize(call["cwd"]),
                    "path": "",
                }
            )


def _is_attempt(call: ToolCall, latest: Snapshot) -> bool:
    from delegation.agents.adapter import TOP_TIER, cost_tier
    from delegation.gate import log as gate_log
    from delegation.gate.verdict import DENY

    if call["tool"] in _SPAWNING:
        # Cheap subagents mostly search, so only one that answers a denial was meant to write.
        past = [event["action"] for event in gate_log.events(session=call["session"])]
        may_write = _field(call, "subagent_type") not in ("Explore", "Plan")
        return may_write and cost_tier(_field(call, "model")) < TOP_TIER and past[-1:] == [DENY]
    if call["tool"] not in SHELL_TOOLS:
        return True
    from delegation.agents import launching
    from delegation.counting import shell

    command, dialect = _field(call, "command"), SHELL_TOOLS[call["tool"]]
    chosen = shell.analyze(latest["settings"]["gate"]["delegate_command"], "", dialect).invocations
    wanted = chosen[-1].argv if chosen else [""]
    return any(
        started.argv[: len(wanted)] == wanted or launching.starts_writing_delegate(started.argv)
        for started in shell.analyze(command, "", dialect).invocations
    )
