"""`jobs`."""

import shutil
import sys
import time

import click

from delegation.cli.output import json_option, print_json, say, show
from delegation.cli.run import idle_option, plain_lines, summarize
from delegation.jobs import control, records, strays
from delegation.phrases import duration

_FIELDS = ("id", "status", "reason", "exit_code", "program", "cwd", "started", "ended", "output")


@click.group(invoke_without_command=True)
@idle_option
@json_option
@click.pass_context
def jobs(context: click.Context, idle: float, as_json: bool) -> None:
    """List runs, and stuck delegates that were started elsewhere."""
    if context.invoked_subcommand:
        return
    records.prune()
    runs, stuck = records.every(), strays.find(idle)
    if as_json:
        listed = [
            {
                **{field: getattr(job, field) for field in _FIELDS},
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

        terminal = Terminal()
        header = ["Job", "Status", ">Started", ">Took", ">Exit", "Program", "Folder"]
        terminal.table(header, map(_row, runs), shrink=[5, 6])
        sys.stdout.write(terminal.text())
    else:
        say("No runs yet. Start one with `delegation run -- COMMAND`.")
    for stray in stuck:
        say(f"Not ours, stalled: `{stray.command}`, pid {stray.pid}: {stray.reason}.")


def _row(job: records.Job) -> list[str]:
    started = f"{duration(time.time() - job.started)} ago"
    took = duration((job.ended or time.time()) - job.started)
    exit_code = "" if job.exit_code is None else str(job.exit_code)
    return [job.id, job.status, started, took, exit_code, job.program, job.cwd]


@jobs.command()
@click.argument("job_id", metavar="ID")
def log(job_id: str) -> None:
    """Print a run's output."""
    job = records.inspect(job_id)
    with open(job.output, "rb") as output:
        if sys.stdout.isatty():
            for line in plain_lines(output.read().decode(errors="replace")):
                show(line)
        else:
            shutil.copyfileobj(output, sys.stdout.buffer)
    if job.ended:
        job.flag("seen")


@jobs.command()
@click.argument("job_id", metavar="ID")
def wait(job_id: str) -> None:
    """Wait for a run to end, and exit as `run` would have."""
    job = control.wait(job_id)
    job.flag("seen")
    summarize(job)
    sys.exit(job.exit_code)


@jobs.command()
@click.argument("job_id", metavar="ID")
def stop(job_id: str) -> None:
    """End a run and everything that it started."""
    job = control.stop(job_id)
    job.flag("seen")
    say(f"Job {job.id} is {job.status}; nothing of it is left running.")
