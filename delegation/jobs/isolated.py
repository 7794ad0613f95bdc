"""A run in a tree of its own: hand the work over, judge it, and apply it only if it is good."""

import os
import re

from delegation.errors import UsageError
from delegation.jobs import edits
from delegation.jobs.monitor import Ending, Monitor
from delegation.jobs.records import ACCEPTED, DONE, FAILED, REJECTED, Isolation, Job
from delegation.phrases import storable
from delegation.scorecard import acceptance, held_out, report, ruler, scores, trial
from delegation.scorecard.acceptance import Decision
from delegation.scorecard.card import Card
from delegation.scorecard.site import Site, Watch
from delegation.system import files
from delegation.trees import applying
from delegation.trees.checkout import Checkout
from delegation.trees.scratch import Scratch
from delegation.trees.tree import Tree

_AGAIN = "Your work so far is in the tree, and was measured. It was not accepted:"


def run(job: Job, plan: Isolation, monitor: Monitor, command: list[str], brief: bytes) -> Ending:
    with Scratch(job.marker) as scratch:
        return _Run(job, plan, monitor, scratch).carry_out(command, brief)


def apply(job: Job, plan: Isolation, checkout: Checkout, scratch: Scratch) -> None:
    """Afterwards the job `is_applied`, or its plan has the `conflict`."""
    files.remove(job.file("applied"))
    try:
        applying.apply(checkout, scratch, plan.base, plan.result, job.file("applied"))
        plan.conflict = ""
    except applying.ConflictError as error:
        plan.conflict = storable(str(error))
    job.save()


class _Run:
    def __init__(self, job: Job, plan: Isolation, monitor: Monitor, scratch: Scratch) -> None:
        self._job, self._plan, self._monitor, self._scratch = job, plan, monitor, scratch
        self._watch = Watch(self._tell, monitor.check)
        self._tell("making the delegate's tree")
        self._checkout = Checkout(plan.root, job.file("objects"))
        plan.base = self._checkout.snapshot_without(held_out.contents())
        card = ruler.in_folder(plan.root, checked=plan.verifies)
        card = ruler.to_verify_by(card, plan.checks, plan.goals) if plan.verifies else card
        chosen = card or ruler.Ruler(Card())
        self._trial = trial.Trial(
            self._checkout, scratch, plan.base, chosen, self._watch, plan.allowed
        )

    def _tell(self, step: str) -> None:
        self._job.step = step
        self._job.save()

    def carry_out(self, command: list[str], brief: bytes) -> Ending:
        job, plan = self._job, self._plan
        tree = self._prepare()
        cwd = os.path.join(tree.path, os.path.relpath(os.getcwd(), plan.root))
        files.make_folder(cwd := os.path.normpath(cwd))
        command = [self._moved(word) for word in command]
        if os.path.dirname(command[0]) and not os.path.exists(os.path.join(cwd, command[0])):
            command[0] = os.path.abspath(command[0])
        brief, feedback = os.fsencode(self._moved(os.fsdecode(brief))), b""
        while plan.round < plan.rounds:
            plan.round += 1
            ending = self._monitor.run(
                command, brief + feedback, cwd, {**tree.environment(), "PWD": cwd}
            )
            self._tell("looking at what changed")
            plan.result = changed = tree.snapshot(plan.base)
            plan.edited = edits.between(self._checkout, plan.base, changed, tree.path)
            if ending.status != DONE:
                plan.verdict = REJECTED if plan.verifies and plan.edited else ""
                return ending
            if plan.round == plan.rounds:
                self._trial.take_over(tree)
            if not plan.verifies or not (feedback := self._judge(changed)):
                break
        if plan.verdict == REJECTED:
            return Ending(FAILED, 1, "its work was rejected")
        if plan.applies:
            self._monitor.check()
            self._tell("applying")
            apply(job, plan, self._checkout, self._scratch)
        return Ending(FAILED, 1, "its work could not be applied") if plan.conflict else ending

    def _prepare(self) -> Tree:
        tree = Tree(self._checkout, self._scratch, self._trial.dependencies)
        tree.set_to(self._plan.base, "work")
        self._plan.tree = storable(tree.path)
        site = Site(tree.path, tree.environment(), self._scratch, self._watch)
        trial.set_up(site, self._trial.ruler.card.setup)
        if site.fault:
            files.replace(self._job.output, site.output.encode(), durable=False)
            raise UsageError(f"the card's {site.fault}, so the delegate was not started")
        if self._trial.ruler.card.setup:
            tree.disregard_changes(self._plan.base)
        return tree

    def _moved(self, text: str) -> str:
        """A brief's full paths would otherwise lead the delegate out of its tree."""

        def move(found: re.Match[str]) -> str:
            inside = self._plan.tree + found[1]
            is_only_outside = os.path.lexists(found[0]) and not os.path.lexists(inside)
            return found[0] if is_only_outside else inside

        root = re.escape(self._plan.root)
        return re.sub(rf"(?<![\w./-]){root}((?:[/\\][\w.@+-]+)*)(?![\w-]|\.\w)", move, text)

    def _judge(self, changed: str) -> bytes:
        """Returns what the next round is told, or nothing if there is to be none."""
        job, plan = self._job, self._plan
        decision = acceptance.decide(self._trial, changed, plan.checks, plan.goals)
        plan.result, plan.verdict = decision.tree, REJECTED if decision.objections else ACCEPTED
        lists = (decision.objections, decision.remarks, decision.held_back)
        plan.objections, plan.remarks, plan.held_back = (
            list(map(storable, texts)) for texts in lists
        )
        scores.record(plan.root, self._checkout.commit(), decision.result, job.id)
        faults = report.faults(decision.failing)
        files.replace(job.file("report"), faults.encode(errors="replace"), durable=False)
        return _feedback(decision) if decision.objections and not decision.is_final else b""


def _feedback(decision: Decision) -> bytes:
    details = report.details(decision.result, decision.failing)
    details += report.pictures(decision.failing, lambda item: item.now.folder)
    objections = "".join(f"\n- {objection}" for objection in decision.objections)
    return f"\n\n# Report\n\n{_AGAIN}{objections}\n{details}".encode(errors="replace")
