"""What the model and the user are told. Nothing from a log or a path goes into it."""

from delegation.gate.status import Gate
from delegation.gate.verdict import DENY, SILENT
from delegation.phrases import duration, percent, plural, threshold

LOOSENS_GATE = (
    "This command could lift the delegation gate that you armed. That is yours to decide."
)


def how_to_delegate(gate: Gate, what: str) -> str:
    return (
        f"Delegate {what}: run `{gate.limits['delegate_command']}` in Bash with the brief on "
        "standard input (a heredoc) and run_in_background set, since foreground commands time "
        "out. Then review the result."
    )


def open_input(command: str) -> str:
    return (
        f"`{command}` waits for ever on an open standard input, and in the background nobody will "
        f"see it. Start it as `delegation run -- {command} ...`, which closes standard input and "
        "ends a stalled run, or add `</dev/null`."
    )


def scope(gate: Gate) -> str:
    return " in this project" if gate.limits["scope"] == "project" else ""


def facts(gate: Gate, lines: int, limit: float) -> str:
    rates = gate.rates
    return (
        f"This call hand-types {plural(lines, 'line')} while the delegation rate{scope(gate)} is "
        f"{percent(rates['rate'])} ({rates['delegate_lines']:,} delegated lines, "
        f"{rates['supervisor_lines']:,} typed), under {threshold(limit)}."
    )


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


def remedies(gate: Gate, action: str) -> list[str]:
    """What would clear the verdict."""
    if action == SILENT:
        return []
    limits = gate.limits
    steps = [_reaching(gate, limits["warn_below"], "the warnings")]
    if action == DENY:
        today = f"{threshold(limits['warn_below'])} today, over {limits['min_lines']:,} lines,"
        lifts_block = _reaching(gate, limits["block_below"], "the block")
        steps = [lifts_block, f"So would {today} or a pause.", *steps]
    return [*steps, "`delegation gate pause 1h` silences the gate for an hour."]


def _reaching(gate: Gate, limit: float, lifts: str) -> str:
    from math import ceil

    if gate.limits["metric"] != "lines" or limit >= 1:
        return f"A rate of {threshold(limit)} lifts {lifts}."
    needed = limit * gate.rates["supervisor_lines"] / (1 - limit) - gate.rates["delegate_lines"]
    more = plural(ceil(needed - 1e-9), "more delegated line")
    return f"{more} would reach {threshold(limit)} and lift {lifts}."
