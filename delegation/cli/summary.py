"""What `run` and `jobs wait` print when a run has ended."""

import os
import sys
import time

import click

from delegation import agents
from delegation.cli.output import say, show
from delegation.cli.run_lines import MAX_FILES, LineCounter
from delegation.jobs import message
from delegation.jobs.records import ACCEPTED, DONE, REVIEW, Isolation, Job
from delegation.phrases import duration, listing
from delegation.system import files
from delegation.system.programs import command_line

_TAIL_LINES = 20
_TAIL_BYTES = 4000


def plain_lines(output: str) -> list[str]:
    return click.unstyle(output).expandtabs().rstrip().splitlines()


def print_output(content: bytes) -> None:
    """Print a program's output as it is, but made inert on a terminal."""
    if sys.stdout.isatty():
        for line in plain_lines(content.decode(errors="replace")):
            show(line)
    else:
        sys.stdout.buffer.write(content)


def summarize(job: Job, counter: LineCounter) -> None:
    said = plain_lines(message.of(job))
    for line in said:
        show(line)
    was_judged = job.isolation and (job.isolation.objections or job.isolation.conflict)
    if not said or not (job.status == DONE or was_judged):
        _show_end_of_output(job, set(said))
    took = duration((job.ended or time.time()) - job.started)
    reason = f": {job.reason}" if job.reason else ""
    say(f"--- job {job.id} {job.status} after {took}, exit {job.exit_code}{reason}")
    say(f"Output: {job.output}")
    for line in (*counter.describe(job), *_processes(job)):
        say(line)
    if job.isolation:
        _show_outcome(job, job.isolation)
    elif job.agent and job.threads and (resume := agents.get(job.agent).resume):
        say(f"To resume: {resume.format(job.threads[-1])}")


def _show_end_of_output(job: Job, said: set[str]) -> None:
    tail = files.read(job.output)[-_TAIL_BYTES:].decode(errors="replace")
    lines = plain_lines(tail)
    others = [line for line in lines[-_TAIL_LINES:] if line not in said]
    if others and len(lines) > _TAIL_LINES:
        say("[the end of its output]")
    for line in others:
        show(line)


def _processes(job: Job) -> list[str]:
    lines = [f"Ended what it left running: {listing(job.ended_too)}."] if job.ended_too else []
    return lines + still_running(job)


def still_running(job: Job) -> list[str]:
    lines = [f"Still running: {listing(job.left_running)}."] if job.left_running else []
    note = agents.get(job.agent or job.program).service_note if job.status != DONE else ""
    return [*lines, note] if note else lines


def _show_outcome(job: Job, plan: Isolation) -> None:
    if plan.files:
        say(f"Files: {listing(plan.files, MAX_FILES)}")
    if plan.verdict:
        rounds = f" in round {plan.round} of {plan.rounds}" if plan.rounds > 1 else ""
        say(f"Verdict: {plan.verdict}{rounds}. {plan.counts}{plan.counts and '.'}".rstrip())
    for line in (*plan.objections, *plan.remarks):
        say(f"  - {line}")
    if plan.objections and plan.verdict != ACCEPTED:
        for line in plain_lines(files.read(job.file("report")).decode()):
            show(line)
    if plan.changed_meanwhile:
        cause = "If that was not you or another run, the delegate wrote outside its tree."
        changed = listing(plan.changed_meanwhile, MAX_FILES)
        say(f"Your checkout changed during the run: {changed}. {cause}")
    if os.path.exists(job.file("request")) and not (job.continued_by or job.is_applied):
        say(
            f"To have the delegate go on, give `delegation jobs continue {job.id}` a further brief."
        )
    for line in (*left_out(job, plan), *fate(job, plan)):
        say(line)


def fate(job: Job, plan: Isolation) -> list[str]:
    """Say what has become of the work, and what can be done with it."""
    allowing = (word for path in plan.card_changes for word in ("--allow", path))
    diff = f"`delegation jobs diff {job.id}`"
    apply = f"`{command_line('delegation', 'jobs', 'apply', job.id, *allowing)}`"
    if job.unsaved_tree:
        stays = f"Nothing was applied. The work stays in its tree, {job.unsaved_tree}."
        return [f"{stays} {diff} shows it, and {apply} applies it."]
    if job.is_applied:
        again = "It changes the dependencies, so install them again in your checkout."
        return [f"Applied to {plan.root}.", *([again] if plan.changes_dependencies else [])]
    if job.continued_by:
        return [f"Run {job.continued_by} went on with this work."]
    if not plan.has_changes:
        return []
    if not os.path.isdir(job.file("objects")):
        return ["Nothing was applied, and the work was discarded."]
    if plan.is_on_other_branch:
        ways = f"Switch back and run {apply}, or add --any-branch to apply it here."
    elif plan.verdict == REVIEW and not plan.conflict:
        ways = f"{diff} shows the work. If these changes are wanted, {apply} applies all of it."
    elif plan.conflict:
        ways = f"{diff} shows the work, and {apply} tries again once that is out of the way."
    else:
        ways = f"{diff} shows the work, and {apply} applies it."
    return [f"Nothing was applied{plan.conflict and ': '}{plan.conflict}. {ways}"]


def left_out(job: Job, plan: Isolation) -> list[str]:
    """Name all that the delegate made and that is no part of the work."""
    lines = []
    if plan.kept and os.path.isdir(job.file("kept")):
        lines.append(
            f"Not applied, and kept in {job.file('kept')}: {listing(plan.kept, MAX_FILES)}."
        )
    if plan.other_worktrees:
        lines.append(
            f"It also made a worktree, which is left as it is: {listing(plan.other_worktrees)}."
        )
    if plan.build_output:
        lines.append(f"Left out, as build output: {listing(plan.build_output)}.")
    return lines
