"""`gate` and its subcommands."""

from __future__ import annotations

import math
import os
import time
from typing import TYPE_CHECKING

import click

from delegation.cli.common import ask, confirm, json_option, print_json, say, seconds, yes_option
from delegation.phrases import duration, percent, plural, threshold

if TYPE_CHECKING:
    from delegation.gate.state import GateState
    from delegation.gate.status import Gate
    from delegation.queries.gate_history import Rehearsal

_MIN_DAYS = 3


@click.group()
def gate() -> None:
    """See and control warning and blocking."""


@gate.command()
@json_option
def status(as_json: bool) -> None:
    """Explain the verdict on a large call here, and what would clear it."""
    from delegation.cache import snapshot
    from delegation.config import paths
    from delegation.counting.paths import normalize
    from delegation.gate import state as gate_state
    from delegation.gate.status import LARGE_CALL, TYPICAL_CALLER, Gate
    from delegation.hook.banner import describe_gate

    latest = snapshot.load()
    if not latest or not snapshot.is_current(latest):
        ask(lambda _: None)
        latest = snapshot.load()
    if not latest:
        raise click.ClickException(
            f"the gate is off: its figures cannot be kept in {paths.cache()}"
        )
    here = Gate(latest, gate_state.load(), normalize(os.getcwd()))
    action, reason = here.decide(TYPICAL_CALLER, LARGE_CALL)
    standing, limits, remedies = here.standing, here.limits, _remedies(here, action)
    if as_json:
        state = {"armed": here.state["armed"], "paused_seconds": round(here.pause_left)}
        verdict = {"verdict": action, "reason": reason, "to_clear": remedies}
        print_json({"schema": 1, **state, **verdict, **standing, "settings": limits})
        return
    say(f"Gate: {describe_gate(here, action, reason)}.")
    say(
        f"Rate: {percent(standing['rate'])} by {limits['metric']} "
        f"over {plural(limits['days'], 'day')}"
        f"{' in this project' if limits['scope'] == 'project' else ''} "
        f"({standing['delegate_lines']:,} lines delegated, "
        f"{standing['supervisor_lines']:,} typed). "
        f"Today: {percent(standing['today_rate'])}."
    )
    say(f"Verdict on a large call: {action}" + (f", as {reason}." if reason else "."))
    for remedy in remedies:
        say(f"  - {remedy}")


def _remedies(here: Gate, action: str) -> list[str]:
    from delegation.gate.verdict import DENY, SILENT

    if action == SILENT:
        return []
    limits, standing = here.limits, here.standing

    def reach(limit: float, lifts: str) -> str:
        if limits["metric"] != "lines" or limit >= 1:
            return f"A rate of {threshold(limit)} lifts {lifts}."
        needed = limit * standing["supervisor_lines"] / (1 - limit) - standing["delegate_lines"]
        more = plural(math.ceil(needed - 1e-9), "more delegated line")
        return f"{more} would reach {threshold(limit)} and lift {lifts}."

    remedies = [reach(limits["warn_below"], "the warnings")]
    if action == DENY:
        today = f"{threshold(limits['warn_below'])} today, over {limits['min_lines']:,} lines,"
        remedies[:0] = [reach(limits["block_below"], "the block"), f"So would {today} or a pause."]
    return [*remedies, "`delegation gate pause 1h` silences the gate for an hour."]


@gate.command()
@yes_option
@click.option("--force", is_flag=True, help="Arm despite too little data or a recent change.")
def arm(yes: bool, force: bool) -> None:
    """Let the gate deny calls, after showing what it would have denied."""
    from delegation.config.settings import definition
    from delegation.gate import state as gate_state
    from delegation.queries import gate_figures as standing
    from delegation.queries import gate_history as rehearsal

    past, figures, settings = ask(
        lambda ledger: (rehearsal.rehearse(ledger), standing.figures(ledger), ledger.settings),
        holds_history=True,
    ).answer
    in_force, limits = definition(settings), settings["gate"]
    say(
        f"Over the last {rehearsal.DAYS} days the gate would have denied {past.denied:,} of the "
        f"supervisor's {plural(past.calls, 'writing call')}."
    )
    if not force and (objection := _objection(past, gate_state.load(), in_force)):
        raise click.ClickException(f"not armed: {objection}; --force arms it anyway")
    size, limit = plural(limits["small_lines"], "line"), threshold(limits["block_below"])
    rule = f"over {size} while the rate is under {limit}"
    confirm(f"Deny calls {rule}?", yes)
    with gate_state.Editing() as state:
        state.update(gate_state.initial())
        state["armed"], state["definition"] = True, in_force
        state["rate"] = figures["overall"]["rate"]
    say(f"Armed: it denies calls {rule}.")
    say("`delegation gate pause 1h` and `delegation gate disarm` lift it.")


def _objection(past: Rehearsal, state: GateState, in_force: dict[str, object]) -> str:
    if past.days_with_data < _MIN_DAYS:
        return f"there is data for {plural(past.days_with_data, 'day')}, and it takes {_MIN_DAYS}"
    if not past.delegate_lines or not past.supervisor_lines:
        side = "supervisor" if past.delegate_lines else "delegate"
        return f"the {side} side is at zero, so its logs may be missing (see `delegation doctor`)"
    waited = time.time() - state["changed_at"]
    if state["changed"] and state["definition"] != in_force and waited < _MIN_DAYS * 86400:
        return (
            f"the definition changed {duration(waited)} ago ({', '.join(state['changed'])}); "
            f"watch the new figure for {_MIN_DAYS} days first"
        )
    return ""


@gate.command()
def disarm() -> None:
    """Go back to warning only."""
    from delegation.install import removal

    removal.disarm()
    say("Disarmed: the gate only warns.")


@gate.command()
@click.argument("length", metavar="DURATION", type=seconds)
@click.option("--project", is_flag=True, help="Only in the current project.")
def pause(length: float, project: bool) -> None:
    """Silence the gate for a while, such as 30m or 2h."""
    from delegation.gate import state as gate_state
    from delegation.system.repository import root_of

    place = root_of(os.getcwd()) if project else ""
    with gate_state.Editing() as state:
        running = {root: end for root, end in state["pauses"].items() if end > time.time()}
        state["pauses"] = {**running, place: time.time() + length}
    say(f"Paused for {duration(length)}" + (f" in {place}." if place else "."))


@gate.command()
def resume() -> None:
    """End every pause."""
    from delegation.gate import state as gate_state

    with gate_state.Editing() as state:
        state["pauses"] = {}
    say("Resumed.")


@gate.command()
@click.option(
    "--limit", type=click.IntRange(1), default=30, show_default=True, help="The latest N."
)
@json_option
def log(limit: int, as_json: bool) -> None:
    """List past warnings and denials, and whether a delegation followed."""
    from delegation.gate import log as gate_log
    from delegation.queries.gate_history import delegated_after
    from delegation.queries.window import Zone

    events = gate_log.events()[-limit:]
    moments = [(event["at"], event["cwd"]) for event in events]
    followed, zone = ask(
        lambda ledger: (delegated_after(ledger, moments), Zone(ledger.settings["timezone"]))
    ).answer
    times = [zone.moment(event["at"]).isoformat(timespec="seconds") for event in events]
    entries = list(zip(times, events, followed, strict=True))
    if as_json:
        listed = [{"time": at, **event, "delegated_after": lines} for at, event, lines in entries]
        print_json({"schema": 1, "events": listed})
    elif not events:
        say("The gate has not warned or denied yet.")
    else:
        from delegation.views.terminal import Terminal

        Terminal().table(
            ["Time", "Action", ">Lines", ">Rate", "Delegated after", "File"],
            [
                [
                    at[:16].replace("T", " "),
                    "denied" if event["action"] == "deny" else "warned",
                    f"{event['lines']:,}",
                    percent(event["rate"]),
                    f"yes, {plural(lines, 'line')}" if lines else "no",
                    event["path"] or event["tool"],
                ]
                for at, event, lines in entries
            ],
            shrink=[5],
        )
