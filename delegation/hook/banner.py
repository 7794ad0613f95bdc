"""At most three lines at the start of a session, for the user and the model alike."""

import time

from delegation import faults
from delegation.agents.adapter import SUPERVISOR
from delegation.cache import snapshot
from delegation.cache.snapshot import Rates, Snapshot
from delegation.config import settings
from delegation.counting.paths import normalize
from delegation.errors import DelegationError
from delegation.gate import quotas
from delegation.gate import state as gate_state
from delegation.gate.advice import describe_gate, describe_line_counts, how_to_delegate
from delegation.gate.assessment import is_low, level_of
from delegation.gate.caller import Caller
from delegation.gate.roles import Rules
from delegation.gate.status import LARGE_CALL, Gate
from delegation.hook import quickjson
from delegation.hook.dialect import Dialect, HookReply, Payload, folder
from delegation.ingest import background
from delegation.phrases import duration, percent, plural, printable

_SECONDS_TO_REFRESH = 1.0


def answer(dialect: Dialect, payload: Payload) -> HookReply:
    caller = dialect.caller(payload)
    if caller.role(_rules()) != SUPERVISOR:
        return {}
    lines = _lines(normalize(folder(payload)), caller)
    text = "\n".join(printable(line) for line in lines if line)
    return {"for_model": text, "for_user": text}


def _rules() -> Rules:
    try:
        return settings.load()["roles"]
    except DelegationError:
        return []


def _lines(cwd: str, caller: Caller) -> list[str]:
    current, trouble = None, ""
    try:
        current = snapshot.load_if_watched() or background.wait_for_refresh(_SECONDS_TO_REFRESH)
    except OSError as error:
        trouble = f"The gate cannot refresh its figures: {error}."
    if fault := faults.latest():
        trouble = f"A fault kept the gate from working ({fault['where']}): {fault['what']}."
        # A refresh that still fails is mentioned until one succeeds.
        if current or fault["where"] != faults.REFRESH:
            faults.clear_latest(fault["where"])
    latest = current or snapshot.load()
    if not latest:
        why = "is not available" if trouble else "is not known yet: the first scan is running"
        return [f"The delegation rate {why}.", trouble]
    try:
        state = gate_state.load(quickjson.loads)
    except (DelegationError, OSError) as error:
        state, trouble = gate_state.initial(), f"A fault keeps the gate from working: {error}."
    gate = Gate(latest, state, cwd, caller)
    action, reason = gate.decide(LARGE_CALL, is_current=bool(current))
    jobs = latest["job_notice"] and f"{latest['job_notice']}: see `delegation jobs`."
    told = trouble or describe_gate(gate, action, reason)
    loss = "" if latest["loss"] in told else f"Note: {latest['loss']}; see `delegation history`."
    scarce = (
        [] if "quota" in told else quotas.in_force(latest["figures"]["quotas"], quotas.NEARLY_GONE)
    )
    status = (told, loss, jobs, *map(quotas.describe, scarce), _references(latest))
    return [
        _figures(latest, gate, cwd, is_current=current is not None),
        " ".join(filter(None, status)),
        how_to_delegate(gate, "large changes") if is_low(level_of(gate.rates, gate.limits)) else "",
    ]


def _figures(latest: Snapshot, gate: Gate, cwd: str, is_current: bool) -> str:
    overall, limits = latest["figures"]["overall"], gate.limits
    if is_current:
        snapshot.mark_as_current()
        when = time.strftime("as of %H:%M", time.gmtime(time.time() + latest["utc_offset"]))
    else:
        when = f"as of {duration(snapshot.age())} ago"
    metric = "" if limits["metric"] == "lines" else f" by {limits['metric']}"
    window = f"the last {plural(limits['days'], 'day')}"
    if overall["rate"] is None:
        return f"There is no delegation rate{metric} for {window} ({when})."
    here = snapshot.project_rates(latest, cwd, gate.place.root)["rate"]
    project = "" if here is None else f" In this project it is {percent(here)}."
    return (
        f"Your delegation rate{metric} is {percent(overall['rate'])}{_trend(overall)}: "
        f"in {window}, {describe_line_counts(overall)} ({when}).{project}"
    )


def _trend(rates: Rates) -> str:
    rate, before = rates["rate"], rates["previous_rate"]
    if rate is None or before is None or abs(rate - before) < 0.005:
        return ""
    return f", {'up' if rate > before else 'down'} from {percent(before)}"


def _references(latest: Snapshot) -> str:
    rates = [f"{name} {percent(rate)}" for name, rate in latest["figures"]["references"].items()]
    return f"For reference only: {', '.join(rates)}." if rates else ""
