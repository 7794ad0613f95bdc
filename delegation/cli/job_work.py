"""The `jobs` commands for the work of a run that had a tree of its own."""

import os
import sys

import click

from delegation.cli import run
from delegation.cli.output import (
    allow_option,
    confirm,
    print_output,
    relative_to_root,
    say,
    yes_option,
)
from delegation.config import paths
from delegation.jobs import brief, control, records, saved_command, saved_work
from delegation.jobs.records import Job, TreeRun
from delegation.phrases import listing
from delegation.scorecard import patterns
from delegation.system import files
from delegation.trees.checkout import Checkout
from delegation.trees.merging import ConflictError
from delegation.trees.scratch import Scratch
from delegation.views.run_summary import left_out, next_steps

_id_argument = click.argument("job_id", metavar="ID")
_any_branch_option = click.option(
    "--any-branch", is_flag=True, help="Do it even if the run began on another branch."
)


def _ended_run(job_id: str) -> tuple[Job, TreeRun]:
    job = records.read_with_live_status(job_id)
    if not job.isolation:
        raise click.UsageError(f"run {job.id} had no tree of its own, so its work is in yours")
    if not job.ended:
        raise click.UsageError(
            f"run {job.id} is still going; `delegation jobs wait {job.id}` waits"
        )
    job.flag("seen")
    return job, job.isolation


def _saved_run(job_id: str) -> tuple[Job, TreeRun]:
    job, plan = _ended_run(job_id)
    saved_work.save_if_left_in_tree(job, plan)
    if not plan.result or not os.path.isdir(job.file("objects")):
        raise click.ClickException(f"no work of run {job.id} is kept")
    return job, plan


@click.command()
@_id_argument
def diff(job_id: str) -> None:
    """Print the work of a run that had a tree of its own, as a patch."""
    job, plan = _saved_run(job_id)
    print_output(saved_work.store_of(job, plan).patch(plan.base, plan.result))
    for line in left_out(job, plan):
        say(line, err=True)


@click.command()
@_id_argument
@_any_branch_option
@allow_option
def apply(job_id: str, any_branch: bool, allowed: tuple[str, ...]) -> None:
    """Apply that work to the working tree, whole or not at all, even if it was rejected.

    Work that was waiting for a review then counts as accepted. A change to the scorecard itself
    must be named with --allow.
    """
    job, plan = _saved_run(job_id)
    given = [relative_to_root(plan.root, path) for path in allowed]
    if changed := [path for path in plan.card_changes if not patterns.names_any(given, path)]:
        fix = "if the user agrees to that, name each file with --allow"
        raise click.UsageError(
            f"this work changes the scorecard itself ({listing(changed)}); {fix}"
        )
    if plan.has_changes:
        with Scratch() as scratch:
            saved_work.apply(job, plan, scratch, any_branch)
    for line in (
        *(next_steps(job, plan) or ["It changed none of the project's files."]),
        *left_out(job, plan),
    ):
        say(line)
    sys.exit(1 if plan.conflict else 0)


@click.command("continue")
@_id_argument
@click.argument("words", metavar="[BRIEF]", nargs=-1)
@run.stdin_option
@run.detach_option
@run.rounds_option
@run.no_apply_option
@_any_branch_option
def continue_run(
    job_id: str,
    words: tuple[str, ...],
    source: str | None,
    detach: bool,
    rounds: int | None,
    no_apply: bool,
    any_branch: bool,
) -> None:
    """Give a run's delegate a further brief, and judge the whole work again.

    The brief is the argument or standard input. This starts a new run on the same terms, with the
    earlier work in its tree and, where the agent can resume one, in the same session.
    """
    job, old = _saved_run(job_id)
    if job.continued_by and not job.is_applied and _has_work(job.continued_by):
        raise click.UsageError(f"run {job.continued_by} went on with this work; continue that one")
    try:
        if not any_branch:
            saved_work.check_branch(old, Checkout(old.root))
    except ConflictError as error:
        raise click.ClickException(f"{error}; switch back, or add --any-branch") from None
    if words and source:
        raise click.UsageError("give the brief either as an argument or with --stdin")
    text, warning = (brief.of_text(" ".join(words)), "") if words else brief.read(source, job.idle)
    if not text or not os.fstat(text.fileno()).st_size:
        raise click.UsageError("give the further brief as an argument, or on standard input")
    plan = TreeRun(old.root, old.applies and not no_apply, old.verifies, old.checks, old.goals)
    plan.allowed, plan.rounds = old.allowed, rounds or 1
    plan.continues, plan.tree_set = job.id, old.tree_set
    command = saved_command.load(job).command
    os.chdir(job.cwd if os.path.isdir(job.cwd) else old.root)
    started = control.start(command, text, job.timeout, job.idle, detach, plan)
    run.wait_and_summarize(started, warning, detach)


def _has_work(job_id: str) -> bool:
    return os.path.isdir(paths.data("jobs", f"{job_id}.objects"))


@click.command()
@click.argument("job_ids", metavar="ID...", nargs=-1)
@click.option("--all", "every_run", is_flag=True, help="Discard the unapplied work of every run.")
@yes_option
def discard(job_ids: tuple[str, ...], every_run: bool, yes: bool) -> None:
    """Delete the work that is kept of these runs, for good."""
    if bool(job_ids) == every_run:
        raise click.UsageError("name the runs, or give --all")
    jobs = records.every() if every_run else [_ended_run(job_id)[0] for job_id in job_ids]
    ids = [job.id for job in jobs if job.has_unapplied_work]
    if every_run and ids:
        confirm(f"Delete the unapplied work of {listing(ids, 20)}? This cannot be undone.", yes)
    for job in (job for job in jobs if job.id in ids):
        job.discard_work()
        files.remove(job.file("request"))
    say(f"Discarded the work of {listing(ids, 20)}." if ids else "There is no unapplied work.")


COMMANDS = (diff, apply, continue_run, discard)
