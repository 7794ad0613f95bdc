"""A run in a tree of its own: hand the work over, judge it, and apply it only if it is good."""

import os

from delegation.errors import DelegationError, UsageError
from delegation.jobs import briefing, continuing, records, saved_command, saved_work
from delegation.jobs.monitor import Monitor, RunEnding
from delegation.jobs.records import DONE, FAILED, REJECTED, REVIEW, Job, TreeRun
from delegation.jobs.saved_command import Request
from delegation.phrases import storable
from delegation.scorecard import held_out_answers, locked_card, report, scores, verdict
from delegation.scorecard.card import Card
from delegation.scorecard.clean_trees import CleanTrees
from delegation.scorecard.comparison import Comparison
from delegation.scorecard.results import EXIT_CODES
from delegation.scorecard.workspace import Progress
from delegation.system import files
from delegation.trees import delegate_changes
from delegation.trees.checkout import Checkout
from delegation.trees.delegate_changes import StartingState
from delegation.trees.outside_changes import CheckoutState
from delegation.trees.scratch import Scratch
from delegation.trees.tree import Tree

_AGAINST = "the tree that the run began with"


def run(job: Job, plan: TreeRun, monitor: Monitor, command: list[str], brief: bytes) -> RunEnding:
    with Scratch(job.marker) as scratch:
        if not scratch.outlasts_command:
            raise DelegationError("the folder for trees cannot be written, so work could be lost")
        return _Run(job, plan, monitor, scratch).carry_out(saved_command.of(command, brief))


class _Run:
    def __init__(self, job: Job, plan: TreeRun, monitor: Monitor, scratch: Scratch) -> None:
        self._job, self._plan, self._monitor, self._scratch = job, plan, monitor, scratch
        self._tell("making the delegate's tree")
        self._earlier = records.read(plan.continues) if plan.continues else None
        self._checkout = checkout = Checkout(plan.root)
        # Until it is claimed, this names the set that an earlier run's session knows.
        recorder = scratch.claim_trees(checkout, plan.tree_set)
        plan.tree_set, plan.branch = os.path.basename(recorder.folder), storable(checkout.branch())
        recording = recorder.record()
        recorder.prune_if_grown([recording])
        base, has_stored_answers = recorder.without(recording, held_out_answers.contents())
        card = locked_card.in_folder(plan.root, checked=plan.verifies)
        if plan.verifies:
            card = locked_card.require_verifiable(card, plan.checks, plan.goals)
        self._locked = card or locked_card.LockedCard(Card())
        self._progress = Progress(self._tell, monitor.check)
        self._trees = CleanTrees(recorder, scratch, self._locked.card, base)
        self._trees.shares_history = not has_stored_answers
        self._comparison = Comparison(
            self._trees, self._locked, self._locked.items(), self._progress, plan.allowed
        )
        self._checkout_state = CheckoutState(recorder, self._trees.dependencies.ignored)
        self._tree = Tree(recorder, saved_work.TREE_NAME, self._trees.dependencies)

    def _tell(self, step: str) -> None:
        self._job.step = step
        self._job.save()

    def carry_out(self, asked: Request) -> RunEnding:
        job, plan = self._job, self._plan
        if plan.verifies:
            self._start_baseline()
        start = self._prepare()
        asked, feedback = self._moved(self._recorded(asked)), ""
        if plan.verifies and not plan.session:
            entries = self._tree.store.entries(start.base)
            terms = briefing.judging_instructions(self._locked, plan, entries)
            asked = Request(asked.command, asked.brief + terms)
        while plan.round < plan.rounds:
            plan.round += 1
            ending = self._delegate(asked, feedback)
            self._tell("saving its work")
            plan.changed_meanwhile = list(map(storable, self._checkout_state.changed_paths()))
            try:
                changed = saved_work.save(job, plan, self._tree, start)
            except (OSError, DelegationError) as error:
                return RunEnding(FAILED, 1, storable(f"its work could not all be saved ({error})"))
            if ending.status != DONE:
                plan.verdict = REJECTED if plan.verifies and plan.has_changes else ""
                plan.counts, plan.objections = "", []
                return ending
            if not plan.verifies or not (feedback := self._judge(changed)):
                break
        if plan.verdict == REJECTED:
            return RunEnding(FAILED, 1, "its work was rejected")
        if plan.verdict == REVIEW:
            return RunEnding(DONE, EXIT_CODES[REVIEW], "its work needs a review")
        if plan.applies and plan.has_changes:
            self._monitor.check()
            self._tell("applying")
            saved_work.apply(job, plan, self._scratch)
        return RunEnding(FAILED, 1, "its work could not be applied") if plan.conflict else ending

    def _start_baseline(self) -> None:
        """Make sure that work can be judged at all, and leave the rest to the background."""
        baseline, plan = self._comparison.baseline, self._plan
        if not (plan.goals or plan.checks) and (failures := baseline.failures(self._progress)):
            lines = report.describe_no_passing_item(failures, self._trees.dependencies.left_out())
            files.replace(self._job.output, "\n".join(lines).encode(errors="replace"), False)
            cause = "no item passes in a clean tree, so the delegate was not started"
            raise UsageError(f"{cause}. If the work is to make one pass, name it with --goal")
        baseline.start()

    def _prepare(self) -> StartingState:
        tree, base = self._tree, self._trees.base
        first = base
        if self._earlier:
            first = continuing.with_earlier_work(self._earlier, tree.recorder, base)
        workspace = self._trees.prepare(tree, first, self._progress)
        self._plan.tree = storable(tree.path)
        # Packages that an earlier run's work failed to name rightly are the delegate's to mend.
        if workspace.fault and self._locked.card.setup:
            files.replace(self._job.output, workspace.output.encode(), durable=False)
            raise UsageError(f"the card's {workspace.fault}, so the delegate was not started")
        start = delegate_changes.note_start(tree, base, first, has_run_commands=bool(workspace.out))
        if self._earlier:
            continuing.restore_kept_files(self._earlier, tree)
        return start

    def _recorded(self, asked: Request) -> Request:
        """Keep the request for `jobs continue`, and return what the delegate is to be given."""
        if not self._earlier:
            saved_command.save(self._job, asked)
            return asked
        whole = saved_command.load(self._earlier).with_further(asked.brief)
        saved_command.save(self._job, whole)
        resuming = continuing.resuming_command(self._earlier, asked.command, self._plan.tree)
        self._plan.session = self._earlier.session if resuming else ""
        return Request(resuming, asked.brief) if resuming else whole

    def _moved(self, asked: Request) -> Request:
        """Rewrite full paths, which would otherwise lead the delegate out of its tree."""
        paths = self._tree.paths
        program, *arguments = asked.command
        command = [paths.existing_path(program)]
        for previous, word in zip(asked.command, arguments, strict=False):
            command.append(paths.text(word, is_shell=previous in ("-c", "-ec", "-lc")))
        if os.path.dirname(program) and not os.path.exists(os.path.join(self._cwd(), command[0])):
            command[0] = os.path.abspath(program)
        return Request(command, paths.text(asked.brief))

    def _cwd(self) -> str:
        return self._tree.at(os.path.relpath(os.getcwd(), self._checkout.root))

    def _delegate(self, asked: Request, feedback: str) -> RunEnding:
        job, tree, known = self._job, self._tree, len(self._job.threads)
        files.make_folder(cwd := self._cwd())
        self._tell("starting the delegate")
        saved_work.mark_unsaved(job, tree)
        brief = os.fsencode(asked.brief + feedback)
        ending = self._monitor.run(asked.command, brief, cwd, {**tree.environment(), "PWD": cwd})
        self._plan.session = next(iter(job.threads[known:]), self._plan.session)
        return ending

    def _judge(self, changed: str) -> str:
        """Judge the work. Returns what the next round is told, if there is to be one."""
        job, plan = self._job, self._plan
        if not plan.has_changes:
            plan.verdict, plan.objections = REJECTED, ["It changed none of the project's files."]
            return briefing.after_rejection(plan, "")
        result = self._comparison.judge(changed, _AGAINST, plan.checks, plan.goals)
        plan.verdict, plan.counts = report.VERDICT_NAMES[result.verdict], result.counts
        plan.changes_dependencies = changed in self._trees.with_own_packages
        lists = (report.reasons(result), verdict.remarks(result), result.card_changes)
        plan.objections, plan.remarks, plan.card_changes = (
            list(map(storable, texts)) for texts in lists
        )
        scores.record(plan.root, self._checkout.commit(), result, job.id)
        failing = result.items if result.shows_nothing else result.faults
        is_rejected = plan.verdict == REJECTED
        details = report.describe_failures(failing) if is_rejected else result.changed_lines
        files.replace(job.file("report"), details.encode(errors="replace"), durable=False)
        # Another round would be another guess at held-out answers.
        if not result.faults or any(item.is_secret for item in failing):
            return ""
        pictures = report.pictures(failing, lambda item: item.now.folder)
        return briefing.after_rejection(plan, details + pictures)
