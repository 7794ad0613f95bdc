"""The `jobs` command."""

import sys
import time

import click

from delegation.cli import job_work
from delegation.cli.output import idle_option, json_option, print_json, print_output, say
from delegation.cli.run_lines import LineCounter, lines_of
from delegation.jobs import control, records, stuck_delegates
from delegation.phrases import duration, listing
from delegation.system import files
from delegation.views.run_summary import describe_leftovers
from delegation.views.terminal import Terminal

_FIELDS = ("id", "status", "reason", "exit_code", "program", "cwd", "started", "ended", "output")


@click.group(invoke_without_command=True)
@idle_option
@json_option
@click.pass_context
def jobs(context: click.Context, idle: float, as_json: bool) -> None:
    """List runs, and stuck delegates that were started elsewhere."""
    if context.invoked_subcommand:
        return
    runs, stuck = records.prune(), stuck_delegates.find(idle)
    lines = lines_of(runs)
    if as_json:
        listed = [
            {
                **{field: getattr(job, field) for field in _FIELDS},
                "pid": job.process and job.process.pid,
                "thread": job.threads[0] if job.threads else None,
                "threads": job.threads,
                "verdict": job.verdict or None,
                "counts": (job.isolation and job.isolation.counts) or None,
                "applied": job.isolation and job.is_applied,
                "rounds": job.isolation and job.isolation.round,
                "files": job.isolation and job.isolation.files,
                "unapplied_work": job.has_unapplied_work,
                "kept": job.isolation and job.isolation.kept,
                "continues": (job.isolation and job.isolation.continues) or None,
                "lines": written,
                "last_progress": job.last_progress(),
            }
            for job, written in zip(runs, lines, strict=True)
        ]
        print_json({"schema": 1, "jobs": listed, "strays": [stray._asdict() for stray in stuck]})
        return
    if runs:
        terminal = Terminal()
        header = ["Job", "Status", ">Lines", ">Started", ">Took", ">Exit", "Program", "Folder"]
        terminal.table(header, map(_row, runs, lines, strict=True), shrink=[6, 7])
        sys.stdout.write(terminal.text())
        if waiting := [job.id for job in runs if job.has_unapplied_work]:
            ways = "`delegation jobs wait ID` says what it is, and `jobs discard ID` deletes it"
            say(f"Unapplied work is kept for {listing(waiting, 20)}. {ways}.")
    else:
        say("No runs yet. Start one with `delegation run -- COMMAND`.")
    for stray in stuck:
        say(f"Not ours, stalled: `{stray.command}`, pid {stray.pid}: {stray.reason}.")


def _row(job: records.Job, lines: int | None) -> list[str]:
    started = f"{duration(time.time() - job.started)} ago"
    took = duration((job.ended or time.time()) - job.started)
    exit_code = "" if job.exit_code is None else str(job.exit_code)
    plan = job.isolation
    status = "conflict" if plan and plan.conflict else job.verdict or job.status
    return [
        job.id,
        status,
        "" if lines is None else f"{lines:,}",
        started,
        took,
        exit_code,
        job.program,
        job.cwd,
    ]


@jobs.command()
@click.argument("job_id", metavar="ID")
def log(job_id: str) -> None:
    """Print a run's output."""
    job = records.read_with_live_status(job_id)
    print_output(files.read(job.output))
    if job.ended:
        job.flag("seen")


@jobs.command()
@click.argument("job_id", metavar="ID")
def wait(job_id: str) -> None:
    """Wait for a run to end, and exit as `run` would have."""
    job = control.wait(job_id)
    job.flag("seen")
    LineCounter().print_summary(job)
    sys.exit(job.exit_code)


@jobs.command()
@click.argument("job_id", metavar="ID")
def stop(job_id: str) -> None:
    """End a run and everything that it started."""
    job = control.stop(job_id)
    job.flag("seen")
    left = describe_leftovers(job)
    say(f"Job {job.id} is {job.status}" + ("." if left else "; nothing of it is left running."))
    for line in left:
        say(line)


for command in job_work.COMMANDS:
    jobs.add_command(command)
