"""`jobs`."""

import os
import sys
import time

import click

from delegation.cli.durations import idle_option
from delegation.cli.output import json_option, print_json, say, show
from delegation.cli.summary import fate, lines_of, plain_lines, still_running, summarize
from delegation.jobs import control, records, strays
from delegation.phrases import duration, listing
from delegation.system import files

_FIELDS = ("id", "status", "reason", "exit_code", "program", "cwd", "started", "ended", "output")


@click.group(invoke_without_command=True)
@idle_option
@json_option
@click.pass_context
def jobs(context: click.Context, idle: float, as_json: bool) -> None:
    """List runs, and stuck delegates that were started elsewhere."""
    if context.invoked_subcommand:
        return
    runs, stuck = records.prune(), strays.find(idle)
    lines = lines_of(runs)
    if as_json:
        listed = [
            {
                **{field: getattr(job, field) for field in _FIELDS},
                "pid": job.process and job.process.pid,
                "thread": job.threads[0] if job.threads else None,
                "threads": job.threads,
                "verdict": (job.isolation and job.isolation.verdict) or None,
                "applied": job.isolation and job.is_applied,
                "rounds": job.isolation and job.isolation.round,
                "files": job.isolation and [file.path for file in job.isolation.edited],
                "lines": written,
                "last_progress": job.last_progress(),
            }
            for job, written in zip(runs, lines, strict=True)
        ]
        print_json({"schema": 1, "jobs": listed, "strays": [stray._asdict() for stray in stuck]})
        return
    if runs:
        from delegation.views.terminal import Terminal

        terminal = Terminal()
        header = ["Job", "Status", ">Lines", ">Started", ">Took", ">Exit", "Program", "Folder"]
        terminal.table(header, map(_row, runs, lines), shrink=[6, 7])
        sys.stdout.write(terminal.text())
    else:
        say("No runs yet. Start one with `delegation run -- COMMAND`.")
    for stray in stuck:
        say(f"Not ours, stalled: `{stray.command}`, pid {stray.pid}: {stray.reason}.")


def _print(content: bytes) -> None:
    if sys.stdout.isatty():
        for line in plain_lines(content.decode(errors="replace")):
            show(line)
    else:
        sys.stdout.buffer.write(content)


def _row(job: records.Job, lines: int | None) -> list[str]:
    started = f"{duration(time.time() - job.started)} ago"
    took = duration((job.ended or time.time()) - job.started)
    exit_code = "" if job.exit_code is None else str(job.exit_code)
    plan = job.isolation
    status = (
        "conflict"
        if plan and plan.conflict
        else (job.ended and plan and plan.verdict) or job.status
    )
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
    job = records.inspect(job_id)
    _print(files.read(job.output))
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
    left = still_running(job)
    say(f"Job {job.id} is {job.status}" + ("." if left else "; nothing of it is left running."))
    for line in left:
        say(line)


def _finished_work(job_id: str) -> tuple[records.Job, records.Isolation]:
    job = records.inspect(job_id)
    if not job.isolation:
        raise click.UsageError(f"run {job.id} had no tree of its own, so its work is in yours")
    if not job.ended:
        raise click.UsageError(
            f"run {job.id} is still going; `delegation jobs wait {job.id}` waits"
        )
    if not job.isolation.result or not os.path.isdir(job.file("objects")):
        raise click.ClickException(f"no work of run {job.id} is kept")
    job.flag("seen")
    return job, job.isolation


@jobs.command()
@click.argument("job_id", metavar="ID")
def diff(job_id: str) -> None:
    """Print the work of a run that had a tree of its own, as a patch."""
    from delegation.trees.checkout import Checkout

    job, plan = _finished_work(job_id)
    patch = Checkout(plan.root, job.file("objects")).patch(plan.base, plan.result, "--find-renames")
    _print(patch)
    if plan.held_back:
        say(f"Held back, as protected: {listing(plan.held_back)}", err=True)


@jobs.command()
@click.argument("job_id", metavar="ID")
def apply(job_id: str) -> None:
    """Apply that work to the working tree, whole or not at all, even if it was rejected."""
    from delegation.jobs import isolated
    from delegation.trees.checkout import Checkout
    from delegation.trees.scratch import Scratch

    job, plan = _finished_work(job_id)
    with Scratch() as scratch:
        isolated.apply(job, plan, Checkout(plan.root, job.file("objects")), scratch)
    say(fate(job, plan))
    sys.exit(1 if plan.conflict else 0)
