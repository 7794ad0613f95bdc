"""What `run` and `jobs wait` say when a run has ended."""

import os
import time
from collections.abc import Iterator

import click

from delegation import agents
from delegation.jobs import message
from delegation.jobs.records import ACCEPTED, DONE, REVIEW, Job, TreeRun
from delegation.phrases import duration, listing, plural
from delegation.queries.run_work import RunWrites
from delegation.system import files
from delegation.system.programs import command_line

_MAX_FILES = 30
_TAIL_LINES = 20
_TAIL_BYTES = 4000


class Verbatim(str):
    """A line of a program's output, which must not be wrapped."""


def plain_lines(output: str) -> list[Verbatim]:
    """Split a program's output into lines, without its colours."""
    return list(map(Verbatim, click.unstyle(output).expandtabs().rstrip().splitlines()))


def render(job: Job, written: list[str]) -> Iterator[str]:
    """Yield the summary's lines. `written` says what the run wrote."""
    said = plain_lines(message.final_message(job))
    yield from said
    was_judged = job.isolation and (job.isolation.objections or job.isolation.conflict)
    if not said or not (job.status == DONE or was_judged):
        yield from _end_of_output(job, set(said))
    took = duration((job.ended or time.time()) - job.started)
    reason = f": {job.reason}" if job.reason else ""
    yield f"--- job {job.id} {job.status} after {took}, exit {job.exit_code}{reason}"
    yield f"Output: {job.output}"
    yield from (*written, *_processes(job))
    if job.isolation:
        yield from _outcome(job, job.isolation)
    elif job.agent and job.threads and (resume := agents.get(job.agent).resume):
        yield f"To resume: {resume.format(job.threads[-1])}"


def written_without_log(job: Job) -> list[str]:
    """Say what a run wrote whose delegate left no log."""
    if not (plan := job.isolation):
        succeeded = "It succeeded but wrote nothing that we can count"
        lead = succeeded if job.status == DONE else "Wrote 0 lines"
        return [f"{lead}: no agent log belongs to this run."]
    if plan.edited:
        return [f"Wrote {plural(plan.lines, 'line')}, by its diff."]
    others = (plan.changed_meanwhile, plan.other_worktrees, plan.build_output)
    has_more = job.has_unapplied_work or plan.has_changes or any(others)
    return [] if has_more or not plan.round else ["It changed nothing."]


def written(job: Job, work: RunWrites, shared: dict[str, list[str]]) -> list[str]:
    """Say what a run's logs show it wrote. `shared` has the files that other runs wrote too."""
    lines = [f"Wrote {plural(work.lines, 'line')} in {plural(len(work.files), 'file')}."]
    if job.status == DONE and not work.lines:
        lines = ["It succeeded but wrote nothing (0 lines)."]
    if refused := work.refused_writes:
        patches = f"{refused} {'patch' if refused == 1 else 'patches'}"
        advice = "" if work.lines else " Check its sandbox and approval settings."
        lines.append(f"{patches} declined or failed.{advice}")
    if work.files and not job.isolation:
        lines.append(f"Files: {_relative(job.cwd, work.files)}")
    for other, paths in shared.items():
        clash = f"Run {other} wrote {_relative(job.cwd, paths)} at the same time"
        lines.append(f"{clash}, so check that. --worktree keeps runs apart.")
    return lines


def _relative(folder: str, paths: list[str]) -> str:
    prefix = folder.replace(os.sep, "/") + "/"
    return listing([path.removeprefix(prefix) for path in paths], _MAX_FILES)


def _end_of_output(job: Job, said: set[Verbatim]) -> list[str]:
    lines = plain_lines(files.read(job.output)[-_TAIL_BYTES:].decode(errors="replace"))
    others: list[str] = [line for line in lines[-_TAIL_LINES:] if line not in said]
    return ["[the end of its output]", *others] if others and len(lines) > _TAIL_LINES else others


def _processes(job: Job) -> list[str]:
    lines = [f"Ended what it left running: {listing(job.ended_too)}."] if job.ended_too else []
    return lines + describe_leftovers(job)


def describe_leftovers(job: Job) -> list[str]:
    lines = [f"Still running: {listing(job.left_running)}."] if job.left_running else []
    note = agents.get(job.agent or job.program).service_note if job.status != DONE else ""
    return [*lines, note] if note else lines


def _outcome(job: Job, plan: TreeRun) -> Iterator[str]:
    if plan.files:
        yield (f"Files: {listing(plan.files, _MAX_FILES)}")
    if plan.verdict:
        rounds = f" in round {plan.round} of {plan.rounds}" if plan.rounds > 1 else ""
        yield (f"Verdict: {plan.verdict}{rounds}. {plan.counts}{plan.counts and '.'}".rstrip())
    for line in (*plan.objections, *plan.remarks):
        yield (f"  - {line}")
    if plan.objections and plan.verdict != ACCEPTED:
        yield from plain_lines(files.read(job.file("report")).decode())
    if plan.changed_meanwhile:
        cause = "If that was not you or another run, the delegate wrote outside its tree."
        changed = listing(plan.changed_meanwhile, _MAX_FILES)
        yield (f"Your checkout changed during the run: {changed}. {cause}")
    if os.path.exists(job.file("request")) and not (job.continued_by or job.is_applied):
        yield (
            f"To have the delegate go on, give `delegation jobs continue {job.id}` a further brief."
        )
    yield from (*left_out(job, plan), *next_steps(job, plan))


def next_steps(job: Job, plan: TreeRun) -> list[str]:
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


def left_out(job: Job, plan: TreeRun) -> list[str]:
    """Name all that the delegate made and that is no part of the work."""
    lines = []
    if plan.kept and os.path.isdir(job.file("kept")):
        lines.append(
            f"Not applied, and kept in {job.file('kept')}: {listing(plan.kept, _MAX_FILES)}."
        )
    if plan.other_worktrees:
        lines.append(
            f"It also made a worktree, which is left as it is: {listing(plan.other_worktrees)}."
        )
    if plan.build_output:
        lines.append(f"Left out, as build output: {listing(plan.build_output)}.")
    return lines
