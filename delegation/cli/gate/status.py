"""`gate status`."""

import os

import click

from delegation.cache import snapshot
from delegation.cli.output import json_option, print_json, say
from delegation.config import paths
from delegation.counting.paths import normalize
from delegation.gate import advice
from delegation.gate import state as gate_state
from delegation.gate.status import LARGE_CALL, Gate
from delegation.hook.claude import typical_caller
from delegation.phrases import percent, plural


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Explain the verdict on a large call here, and what would clear it."""
    latest = snapshot.load()
    if not latest or not snapshot.is_current(latest):
        from delegation.cli.asking import updated

        updated()
        latest = snapshot.load()
    if not latest:
        raise click.ClickException(
            f"the gate is off: its figures cannot be kept in {paths.cache()}"
        )
    here = Gate(latest, gate_state.load(), normalize(os.getcwd()))
    action, reason = here.decide(typical_caller(), LARGE_CALL)
    rates, limits, remedies = here.rates, here.limits, advice.remedies(here, action)
    if as_json:
        state = {"armed": here.state["armed"], "paused_seconds": round(here.pause_left)}
        verdict = {"verdict": action, "reason": reason, "to_clear": remedies}
        print_json({"schema": 1, **state, **verdict, **rates, "settings": limits})
        return
    say(f"Gate: {advice.describe_gate(here, action, reason)}.")
    say(
        f"Rate: {percent(rates['rate'])} by {limits['metric']} "
        f"over {plural(limits['days'], 'day')}"
        f"{advice.scope(here)} "
        f"({rates['delegate_lines']:,} lines delegated, "
        f"{rates['supervisor_lines']:,} typed). "
        f"Today: {percent(rates['today_rate'])}."
    )
    say(f"Verdict on a large call: {action}" + (f", as {reason}." if reason else "."))
    for remedy in remedies:
        say(f"  - {remedy}")
