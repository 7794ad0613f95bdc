"""`run`."""

import os
import signal
import sys
import time

import click

from delegation import faults
from delegation.cli.durations import seconds
from delegation.cli.output import say, show
from delegation.gate.place import Place
from delegation.jobs import brief, control
from delegation.jobs.processes import ENDING_SIGNALS
from delegation.jobs.records import Job
from delegation.phrases import duration, plural

_TAIL_LINES = 20
_TAIL_BYTES = 4000

idle_option = click.option(
    "--idle",
    type=seconds,
    default="10m",
    show_default=True,
    metavar="DURATION",
    help="A run with no progress for this long is stalled.",
)


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--timeout",
    type=seconds,
    default="2h",
    show_default=True,
    metavar="DURATION",
    help="End it after this long.",
)
@idle_option
@click.option(
    "--stdin", "source", metavar="FILE", help="Feed it this file, or - for our own input."
)
@click.option("--root", "at_root", is_flag=True, help="Start in the repository's root.")
@click.option("--detach", is_flag=True, help="Print the id and return; the run goes on.")
@click.argument("command", nargs=-1, required=True)
def run(
    timeout: float,
    idle: float,
    source: str | None,
    at_root: bool,
    detach: bool,
    command: tuple[str, ...],
) -> None:
    """Run a delegate so that it cannot hang unseen.

    Its standard input is closed after any brief, and its output goes to a file. Exits with the
    command's own code, or 124 if it stalled or timed out.
    """
    text, warning = brief.take(source, patience=min(idle, timeout))
    if at_root:
        os.chdir(Place(os.getcwd()).worktree)
    job = control.start(list(command), text, timeout, idle, detach)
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
        ended = control.wait(job.id)
        if ended.status == "dead":
            control.stop(job.id)
        summarize(ended)
        sys.exit(128 + received[0] if received else ended.exit_code)


def summarize(job: Job) -> None:
    with open(job.output, "rb") as output:
        output.seek(max(0, output.seek(0, 2) - _TAIL_BYTES))
        tail = output.read().decode(errors="replace")
    for line in plain_lines(tail)[-_TAIL_LINES:]:
        show(line)
    took = duration((job.ended or time.time()) - job.started)
    say(
        f"--- job {job.id} {job.status} after {took}, exit {job.exit_code}"
        + (f": {job.reason}" if job.reason else "")
    )
    say(f"Output: {job.output}")
    for line in _describe_work(job):
        say(line)


def plain_lines(output: str) -> list[str]:
    return click.unstyle(output).expandtabs().rstrip().splitlines()


def _describe_work(job: Job) -> list[str]:
    succeeded = job.exit_code == 0
    if not job.logs:
        lead = "It succeeded but wrote nothing that we can count" if succeeded else "Wrote 0 lines"
        return [f"{lead}: no agent log belongs to this run."]
    from delegation.ingest.update import update
    from delegation.queries import run_work

    try:
        done = run_work.of(job, update().ledger)
    except Exception as error:
        # The run's own result matters more than our count of it.
        faults.record("run", error, disables_gate=False)
        return [f"Its lines could not be counted: {faults.describe(error)}"]
    lines = [f"Wrote {plural(done.lines, 'line')} in {plural(done.files, 'file')}."]
    if succeeded and not done.lines:
        lines = ["It succeeded but wrote nothing (0 lines)."]
    if refused := done.refused_writes:
        advice = "" if done.lines else " Check its sandbox and approval settings."
        lines.append(
            f"{refused} {'patch' if refused == 1 else 'patches'} declined or failed.{advice}"
        )
    return lines
