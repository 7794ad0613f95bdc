"""`run`, and `jobs` with its subcommands."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

import click

from delegation.cli.common import json_option, print_json, say, seconds, show
from delegation.phrases import duration, plural

if TYPE_CHECKING:
    from delegation.jobs.records import Job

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
@click.option("--detach", is_flag=True, help="Print the id and return; the run goes on.")
@click.argument("command", nargs=-1, required=True)
def run(
    timeout: float, idle: float, source: str | None, detach: bool, command: tuple[str, ...]
) -> None:
    """Run a delegate so that it cannot hang unseen.

    Its standard input is closed after any brief, and its output goes to a file. Exits with the
    command's own code, or 124 if it stalled or timed out.
    """
    import signal

    from delegation.jobs import brief, control
    from delegation.jobs.keeper import ENDING_SIGNALS

    text, warning = brief.take(source, patience=min(idle, timeout))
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
        _summarize(ended)
        sys.exit(128 + received[0] if received else ended.exit_code)


def _summarize(job: Job) -> None:
    with open(job.output, "rb") as output:
        output.seek(max(0, output.seek(0, 2) - _TAIL_BYTES))
        tail = output.read().decode(errors="replace")
    for line in _plain_lines(tail)[-_TAIL_LINES:]:
        show(line)
    took = duration((job.ended or time.time()) - job.started)
    say(
        f"--- job {job.id} {job.status} after {took}, exit {job.exit_code}"
        + (f": {job.reason}" if job.reason else "")
    )
    say(f"Output: {job.output}")
    for line in _describe_work(job):
        say(line)


def _plain_lines(output: str) -> list[str]:
    return click.unstyle(output).expandtabs().rstrip().splitlines()


def _describe_work(job: Job) -> list[str]:
    succeeded = job.exit_code == 0
    if not job.logs:
        lead = "It succeeded but wrote nothing that we can count" if succeeded else "Wrote 0 lines"
        return [f"{lead}: no agent log belongs to this run."]
    from delegation import faults
    from delegation.ingest import update as session
    from delegation.queries import run_work as work

    try:
        done = session.ask(lambda ledger: work.of(job, ledger)).answer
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


@click.group(invoke_without_command=True)
@idle_option
@json_option
@click.pass_context
def jobs(context: click.Context, idle: float, as_json: bool) -> None:
    """List runs, and stuck `codex exec` processes started elsewhere."""
    if context.invoked_subcommand:
        return
    from delegation.jobs import records, strays

    records.prune()
    runs, stuck, now = records.every(), strays.find(idle), time.time()
    if as_json:
        shown = (
            "id",
            "status",
            "reason",
            "exit_code",
            "program",
            "cwd",
            "started",
            "ended",
            "output",
        )
        listed = [
            {
                **{field: getattr(job, field) for field in shown},
                "pid": job.process and job.process.pid,
                "thread": job.thread or None,
                "last_progress": job.last_progress(),
            }
            for job in runs
        ]
        print_json({"schema": 1, "jobs": listed, "strays": [stray._asdict() for stray in stuck]})
        return
    if runs:
        from delegation.views.terminal import Terminal

        Terminal().table(
            ["Job", "Status", ">Started", ">Took", ">Exit", "Program", "Folder"],
            [
                [
                    job.id,
                    job.status,
                    f"{duration(now - job.started)} ago",
                    duration((job.ended or now) - job.started),
                    "" if job.exit_code is None else str(job.exit_code),
                    job.program,
                    job.cwd,
                ]
                for job in runs
            ],
            shrink=[5, 6],
        )
    else:
        say("No runs yet. Start one with `delegation run -- codex exec ...`.")
    for stray in stuck:
        say(f"Not ours, stalled: `codex exec`, pid {stray.pid}: {stray.reason}.")


@jobs.command()
@click.argument("job_id", metavar="ID")
def log(job_id: str) -> None:
    """Print a run's output."""
    import shutil

    from delegation.jobs import records

    job = records.inspect(job_id)
    with open(job.output, "rb") as output:
        if sys.stdout.isatty():
            for line in _plain_lines(output.read().decode(errors="replace")):
                show(line)
        else:
            shutil.copyfileobj(output, sys.stdout.buffer)
    if job.ended:
        job.flag("seen")


@jobs.command()
@click.argument("job_id", metavar="ID")
def wait(job_id: str) -> None:
    """Wait for a run to end, and exit as `run` would have."""
    from delegation.jobs import control

    job = control.wait(job_id)
    job.flag("seen")
    _summarize(job)
    sys.exit(job.exit_code)


@jobs.command()
@click.argument("job_id", metavar="ID")
def stop(job_id: str) -> None:
    """End a run and everything that it started."""
    from delegation.jobs import control

    job = control.stop(job_id)
    job.flag("seen")
    say(f"Job {job.id} is {job.status}; nothing of it is left running.")
