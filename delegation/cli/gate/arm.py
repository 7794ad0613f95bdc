"""The `gate arm` command."""

import click

from delegation.cli.output import confirm, say, yes_option
from delegation.cli.query_options import updated
from delegation.gate import arming, routes, state
from delegation.phrases import plural, threshold
from delegation.queries import gate_figures, gate_history


@click.command()
@yes_option
@click.option("--force", is_flag=True, help="Arm despite too little data or a recent change.")
def arm(yes: bool, force: bool) -> None:
    """Let the gate deny calls, after showing what it would have denied."""
    ledger = updated().ledger
    settings, past = ledger.settings, gate_history.past_usage(ledger)
    denied, limits = arming.would_have_denied(past.large_calls, settings), settings["gate"]
    say(
        f"Over the last {arming.DAYS_REPLAYED} days the gate would have denied {denied:,} of the "
        f"supervisor's {plural(past.calls, 'writing call')}."
    )
    if not force and (objection := arming.reason_not_to_arm(past, settings)):
        raise click.ClickException(f"not armed: {objection}; --force arms it anyway")
    size, limit = plural(limits["small_lines"], "line"), threshold(limits["block_below"])
    rule = f"over {size} while the rate is under {limit}"
    confirm(f"Deny calls {rule}?", yes)
    rate = gate_figures.figures(ledger)["overall"]["rate"]
    state.arm(settings, rate, routes.installed_delegates())
    say(f"Armed: it denies calls {rule}.")
    say("`delegation gate pause 1h` and `delegation gate disarm` lift it.")
