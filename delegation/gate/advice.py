"""What the model and the user are told. No text from a log goes into it."""

from delegation.cache.snapshot import Rates
from delegation.gate.status import Gate
from delegation.gate.verdict import DENY, SILENT
from delegation.phrases import duration, percent, plural, threshold

LOOSENS_GATE = (
    "This command could loosen the delegation gate that you armed, or a scorecard. "
    "That is yours to decide."
)


def how_to_delegate(gate: Gate, what: str) -> str:
    """Tell the model how to delegate, or nothing if no route would work."""
    return gate.advice.text and f"To delegate {what}, {gate.advice.text}. Then review the result."


def prompt_reminder(gate: Gate) -> str:
    rate = f"The delegation rate{describe_scope(gate)} is {percent(gate.rates['rate'])}"
    large = f"a change of over {plural(gate.limits['small_lines'], 'line')}"
    return f"{rate}, so do not type {large} yourself. {how_to_delegate(gate, 'one')}"


def open_stdin_warning(command: str) -> str:
    return (
        f"`{command}` waits for ever on an open standard input, and in the background nobody will "
        f"see it. Start it as `delegation run -- {command} ...`, which closes standard input and "
        "ends a stalled run, or add `</dev/null`."
    )


def describe_scope(gate: Gate) -> str:
    return " in this project" if gate.limits["scope"] == "project" else ""


def describe_rate(gate: Gate, lines: int, limit: float) -> str:
    return (
        f"This call hand-types {plural(lines, 'line')}, and the delegation rate"
        f"{describe_scope(gate)} is {percent(gate.rates['rate'])}, "
        f"which is under {threshold(limit)}."
    )


def describe_line_counts(rates: Rates) -> str:
    delegated = plural(rates["delegate_lines"], "line")
    return f"delegates wrote {delegated} and the supervisor {rates['supervisor_lines']:,}"


def describe_gate(gate: Gate, action: str, reason: str) -> str:
    """Say what the gate would do with a large write, and why no more."""
    large = f"writes of over {plural(gate.limits['small_lines'], 'line')}"
    armed = gate.state["armed"]
    if gate.pause_left:
        return f"The gate is paused for another {duration(gate.pause_left + 1)}."
    if action == DENY:
        limit = threshold(gate.limits["block_below"])
        return f"The gate is armed, and blocking {large} while the rate is under {limit}."
    if action == SILENT:
        told = f"The gate is {'armed but ' if armed else ''}quiet, as {reason}."
        return told + (f" It could not block, as {gate.obstacle}." if gate.obstacle else "")
    warns = f"The gate warns about {large}."
    if not armed:
        note = f" Note that {gate.obstacle}." if gate.obstacle else ""
        return f"{warns} It is not armed, so it blocks nothing.{note}"
    again = " Arm it again to go on blocking." if gate.changes else ""
    return f"{warns} It is armed but not blocking, as {reason}.{again}"


def remedies(gate: Gate, action: str) -> list[str]:
    """List the things that would each end the verdict."""
    if action == SILENT:
        return []
    limits = gate.limits
    steps = [_reaching(gate, limits["block_below" if action == DENY else "warn_below"])]
    if action == DENY:
        steps.append(
            f"Today's own rate reaches {threshold(limits['warn_below'])}, "
            f"with at least {plural(limits['min_lines'], 'line')} written today."
        )
    return [*steps, "You run `delegation gate pause 1h`, which silences the gate for an hour."]


def _reaching(gate: Gate, limit: float) -> str:
    from math import ceil

    if gate.limits["metric"] != "lines" or limit >= 1:
        return f"The rate reaches {threshold(limit)}."
    needed = limit * gate.rates["supervisor_lines"] / (1 - limit) - gate.rates["delegate_lines"]
    more = plural(ceil(needed - 1e-9), "more line")
    return f"Delegates write {more}, which brings the rate to {threshold(limit)}."
