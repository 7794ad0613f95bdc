"""At most three lines at the start of a session, for the user and the model alike."""

from __future__ import annotations

import os
import time

from delegation import faults
from delegation.cache import snapshot
from delegation.counting.paths import normalize
from delegation.errors import DelegationError
from delegation.gate import state as gate_state
from delegation.gate.advice import how_to_delegate
from delegation.gate.status import LARGE_CALL, TYPICAL_CALLER, Gate
from delegation.gate.verdict import DENY, SILENT
from delegation.hook import text
from delegation.ingest import background
from delegation.phrases import duration, percent, plural, printable, threshold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.cache.snapshot import Snapshot
    from delegation.gate.verdict import Rates
    from delegation.hook import Payload, Reply

_SECONDS_TO_REFRESH = 1.0


def reply(payload: Payload) -> Reply:
    lines = _lines(normalize(text(payload, "cwd") or os.getcwd()))
    banner = "\n".join(printable(line) for line in lines if line)
    return {
        "systemMessage": banner,
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": banner},
    }


def _lines(cwd: str) -> list[str]:
    current, trouble = None, ""
    try:
        current = background.wait_for_refresh(_SECONDS_TO_REFRESH)
    except OSError as error:
        trouble = f"The gate cannot refresh its figures: {error}."
    if fault := faults.latest():
        trouble = f"A fault kept the gate from working ({fault['where']}): {fault['what']}."
        # A refresh that still fails is mentioned until one succeeds.
        if current or fault["where"] != faults.REFRESH:
            faults.clear(fault["where"])
    latest = current or snapshot.load()
    if not latest:
        why = "is not available" if trouble else "is not known yet: the first scan is running"
        return [f"The delegation rate {why}.", trouble]
    try:
        state = gate_state.load()
    except (DelegationError, OSError) as error:
        state, trouble = gate_state.initial(), f"A fault keeps the gate from working: {error}."
    gate = Gate(latest, state, cwd)
    action, reason = gate.decide(TYPICAL_CALLER, LARGE_CALL)
    jobs = latest["job_notice"] and f"{latest['job_notice']}: see `delegation jobs`."
    status = (trouble or f"Gate: {describe_gate(gate, action, reason)}.", jobs, _references(latest))
    rate = gate.standing["rate"]
    is_low = rate is not None and rate < gate.limits["warn_below"]
    advice = how_to_delegate(gate.limits["delegate_command"]).replace(" it:", " large changes:")
    return [
        _figures(latest, gate, cwd, is_current=current is not None),
        " ".join(filter(None, status)),
        advice if is_low else "",
    ]


def _figures(latest: Snapshot, gate: Gate, cwd: str, is_current: bool) -> str:
    overall, limits = latest["figures"]["overall"], gate.limits
    if is_current:
        snapshot.confirm()
        when = time.strftime("as of %H:%M", time.gmtime(time.time() + latest["utc_offset"]))
    else:
        when = f"as of {duration(snapshot.age())} ago"
    metric = "" if limits["metric"] == "lines" else f" by {limits['metric']}"
    here = snapshot.project_standing(latest, cwd, gate.root)["rate"]
    return (
        f"Your delegation rate{metric} is {percent(overall['rate'])} "
        f"over {plural(limits['days'], 'day')}: "
        f"{overall['delegate_lines']:,} lines delegated, {overall['supervisor_lines']:,} typed by "
        f"the supervisor ({when}). This project: {'no lines' if here is None else percent(here)}. "
        f"Trend: {_trend(overall)}."
    )


def _trend(standing: Rates) -> str:
    rate, before = standing["rate"], standing["previous_rate"]
    if rate is None or before is None:
        return "none yet"
    direction = "level" if abs(rate - before) < 0.005 else "up" if rate > before else "down"
    return f"{direction} from {percent(before)}"


def describe_gate(gate: Gate, action: str, reason: str) -> str:
    limits = gate.limits
    if gate.pause_left:
        return f"paused for another {duration(gate.pause_left + 1)}"
    mode = "armed" if gate.state["armed"] else "not armed"
    if gate.changes:
        return f"blocking is suspended until you arm it again, as {gate.obstacle}"
    if gate.obstacle:
        return f"{mode}; it can only warn, as {gate.obstacle}"
    large = f"calls over {plural(limits['small_lines'], 'line')}"
    if action == DENY:
        return f"armed, and blocking {large} while under {threshold(limits['block_below'])}"
    if action == SILENT:
        return f"{mode}; quiet, as {reason}"
    because = f", as {reason}" if gate.state["armed"] else ""
    return f"{mode}; warning on {large} while under {threshold(limits['warn_below'])}{because}"


def _references(latest: Snapshot) -> str:
    rates = [f"{name} {percent(rate)}" for name, rate in latest["figures"]["references"].items()]
    return f"For reference only: {', '.join(rates)}." if rates else ""
