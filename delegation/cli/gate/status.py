"""The `gate status` command."""

import os

import click

from delegation.cli import gate_snapshot
from delegation.cli.output import json_option, print_json, say
from delegation.gate import advice, quotas
from delegation.gate.verdict import DENY
from delegation.hook import dialects
from delegation.install import effective_verdict
from delegation.install.effective_verdict import EffectiveVerdict
from delegation.phrases import percent, plural


@click.command()
@click.option(
    "--agent",
    type=click.Choice(list(dialects.every())),
    help="For this supervisor.  [default: those with our hooks]",
)
@json_option
def status(agent: str | None, as_json: bool) -> None:
    """Say what would happen to a large write here, and what would change that."""
    latest = gate_snapshot.current()
    clients = [dialects.every()[agent]] if agent else effective_verdict.clients(latest)
    verdicts = [effective_verdict.for_client(dialect, latest, os.getcwd()) for dialect in clients]
    gate = verdicts[0].gate
    rates, limits, used = gate.rates, gate.limits, quotas.in_force(latest["figures"]["quotas"])
    if as_json:
        state = {"armed": gate.state["armed"], "paused_seconds": round(gate.pause_left)}
        more = {"quotas": used, "settings": limits}
        print_json({"schema": 1, **state, **_as_json(verdicts[0]), **rates, **more})
        return
    name = "delegation rate" + ("" if limits["metric"] == "lines" else f" by {limits['metric']}")
    today = "" if rates["today_rate"] is None else f" Today it is {percent(rates['today_rate'])}."
    say(
        f"The {name}{advice.describe_scope(gate)} is {percent(rates['rate'])}: "
        f"in the last {plural(limits['days'], 'day')}, {advice.describe_line_counts(rates)}.{today}"
    )
    for quota in used:
        say(quotas.describe(quota))
    for each in verdicts:
        _show(each)


def _as_json(here: EffectiveVerdict) -> dict[str, object]:
    return {
        "agent": here.dialect.agent,
        "hooks": here.hooks.status,
        "verdict": here.action,
        "reason": here.reason,
        "to_clear": advice.remedies(here.gate, here.action),
        "advice": advice.how_to_delegate(here.gate, "it") or None,
    }


def _show(here: EffectiveVerdict) -> None:
    model = here.gate.caller.author.model
    say()
    say(f"For {here.dialect.title}{f' on {model}' if model else ''}, in this folder:")
    say(here.describe())
    if remedies := advice.remedies(here.gate, here.action):
        if told := advice.how_to_delegate(here.gate, "it"):
            say(f"The model is told: {told}")
        what = "blocking" if here.action == DENY else "warning"
        say(f"The {what} ends when any of these happens:")
    for remedy in remedies:
        say(f"  - {remedy}")
