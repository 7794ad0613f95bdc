"""The `run` command."""

import os
import signal
import sys

import click

from delegation.cli import sweep_trees
from delegation.cli.output import allow_option, idle_option, relative_to_root, say, spinner
from delegation.counting import run_flags
from delegation.durations import to_seconds
from delegation.gate.place import Place
from delegation.jobs import brief, control
from delegation.jobs.records import DEAD, Job, TreeRun
from delegation.system.processes import ENDING_SIGNALS

stdin_option = click.option(
    "--stdin", "source", metavar="FILE", help="Feed it this file, or - for our own input."
)
detach_option = click.option(
    "--detach", is_flag=True, help="Print the id and return; the run goes on."
)
rounds_option = click.option(
    "--rounds", type=click.IntRange(1, 20), metavar="N", help="Tries.  [default: 1]"
)
no_apply_option = click.option("--no-apply", is_flag=True, help="Leave the work for `jobs apply`.")


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--timeout",
    type=to_seconds,
    default="2h",
    show_default=True,
    metavar="DURATION",
    help="End it after this long.",
)
@idle_option
@stdin_option
@click.option("--root", "at_root", is_flag=True, help="Start in the repository's root.")
@detach_option
@click.option("--worktree", is_flag=True, help="Give it a tree of its own, and apply its diff.")
@click.option("--verify", is_flag=True, help="The same, but only if the scorecard accepts it.")
@click.option("--check", "checks", multiple=True, metavar="COMMAND", help="This must pass too.")
@click.option("--goal", "goals", multiple=True, metavar="ID", help="This item must pass.")
@rounds_option
@allow_option
@no_apply_option
@click.argument("command", nargs=-1, required=True)
def run(
    timeout: float,
    idle: float,
    source: str | None,
    at_root: bool,
    detach: bool,
    checks: tuple[str, ...],
    goals: tuple[str, ...],
    rounds: int | None,
    allowed: tuple[str, ...],
    no_apply: bool,
    command: tuple[str, ...],
    **_: bool,
) -> None:
    """Run a delegate so that it cannot hang unseen, and verify its work.

    Its standard input is closed after any brief, and its output goes to a file. Exits with the
    command's own code, 124 if it stalled or timed out, 1 if its work was rejected or conflicts, or
    3 if it needs a review. --check, --goal and --rounds imply --verify.
    """
    values = click.get_current_context().params
    given = {option.opts[0] for option in run.params if values[option.name or ""]}
    verifies = not given.isdisjoint(run_flags.VERIFYING)
    asked = TreeRun("", not no_apply, verifies, [*checks], [*goals], [*allowed], rounds or 1)
    isolation = _plan(asked, not given.isdisjoint(run_flags.ISOLATING))
    text, warning = brief.read(source, patience=min(idle, timeout))
    if at_root:
        os.chdir(Place(os.getcwd()).worktree)
    job = control.start(list(command), text, timeout, idle, detach, isolation)
    wait_and_summarize(job, warning, detach)


def wait_and_summarize(job: Job, warning: str, detach: bool) -> None:
    """Print a new run's id. Unless it is detached, wait for it, print its summary and exit."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        job.flag("stop")

    for number in ENDING_SIGNALS:
        signal.signal(number, interrupt)
    say(job.id)
    if warning:
        say(f"delegation: {warning}", err=True)
    if not detach:
        # DuckDB takes a while to import, which the delegate need not wait for.
        from delegation.cli.run_lines import LineCounter

        counter = LineCounter()
        with spinner() as tell:

            def on_look(now: Job) -> None:
                tell(now.step or "the delegate is at work")
                counter.count_ahead(now)

            ended = control.wait(job.id, on_look=on_look)
        if ended.status == DEAD:
            control.stop(job.id)
            sweep_trees()
        # Ctrl-C is the one ending that the caller is sure to see.
        if received == [signal.SIGINT]:
            job.flag("seen")
        counter.print_summary(ended)
        sys.exit(128 + received[0] if received else ended.exit_code)


def _plan(isolation: TreeRun, is_asked_for: bool) -> TreeRun | None:
    """Check the terms of a run in a tree, and its card, before any token is spent."""
    if not is_asked_for:
        if not isolation.applies or isolation.allowed:
            raise click.UsageError("--no-apply and --allow need --worktree or --verify")
        return None
    if not (repository := Place(os.getcwd()).repository):
        raise click.UsageError("--worktree and --verify need a Git repository")
    isolation.root = os.path.normpath(repository.worktree)
    isolation.allowed = [relative_to_root(isolation.root, path) for path in isolation.allowed]
    if isolation.verifies:
        from delegation.scorecard import locked_card

        found = locked_card.in_folder(isolation.root)
        locked_card.require_verifiable(found, isolation.checks, isolation.goals)
    return isolation
