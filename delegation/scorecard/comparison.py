"""Judge work against its base: measure the whole work, and then its code under the old tests."""

from collections.abc import Callable, Sequence

from delegation.scorecard import locked_card, measuring, patterns, protection, verdict
from delegation.scorecard.baseline import Baseline, Measurements
from delegation.scorecard.card import NAME, CommandItem, Item
from delegation.scorecard.clean_trees import CleanTrees
from delegation.scorecard.locked_card import LOCK, LockedCard
from delegation.scorecard.protection import EXAMPLES, ProtectedEdit, ProtectedEditFinder
from delegation.scorecard.results import FAIL, PASS, JudgedItem, Result
from delegation.scorecard.verdict import Evidence
from delegation.scorecard.workspace import Progress
from delegation.trees.object_store import ObjectStore


def card_to_judge_by(
    store: ObjectStore, base: str, changed: str, allowed: Sequence[str]
) -> tuple[LockedCard | None, list[str]]:
    """Load the base's card and lock, or the work's where that change is allowed.

    A first card needs no allowing. Returns the card, and the paths whose changes are allowed.
    """
    allowed = [*allowed, *(() if store.read(base, NAME) else (NAME, LOCK))]

    def read(name: str) -> bytes:
        return store.read(changed if patterns.names_any(allowed, name) else base, name)

    return locked_card.load(read), allowed


class Comparison:
    """One base, against which any number of changes can be judged."""

    def __init__(
        self,
        trees: CleanTrees,
        locked: LockedCard,
        items: list[Item],
        progress: Progress,
        allowed: Sequence[str] = (),
    ) -> None:
        self._trees, self._locked, self._items, self._progress = trees, locked, items, progress
        self._store = trees.recorder.store
        self._protection = ProtectedEditFinder(self._store, locked, allowed)
        self.baseline = Baseline(trees, locked, items)

    def judge(
        self, changed: str, against: str, checks: Sequence[str] = (), goals: Sequence[str] = ()
    ) -> Result:
        """Give the verdict on a tree. `checks` are commands, and `goals` items, that must pass."""
        extra = [CommandItem(id=f"check {n}", run=check) for n, check in enumerate(checks, 1)]
        edits = self._protection.edits(self._store.changes(self._trees.base, changed))
        before = dict(self.baseline.results(self._progress))
        edits = [edit for edit in edits if edit.role != EXAMPLES or _are_run(edit, before)]
        required = {*goals, *(check.id for check in extra)}
        evidence = Evidence(self._locked, [*self._items, *extra], required, edits, before)
        self._measure_work(changed, evidence)
        self._repeat_failures(changed, "after", evidence.now, evidence, evidence.judge_work)
        if self.baseline.is_in_doubt(evidence.now, evidence.has_fault()):
            evidence.before |= self.baseline.measure_commands(self._progress)
        if not evidence.has_fault():
            self._measure_under_old_tests(changed, evidence)
        self.baseline.keep(changed, evidence.now)
        result = verdict.decide(evidence, against)
        if result.shows_nothing:
            self.baseline.forget_that_it_works()
        return result

    def _measure_work(self, changed: str, evidence: Evidence) -> None:
        # Sides that take turns need a tree each. Otherwise one tree serves both in turn.
        takes_turns = any(item.times > 1 for item in self._items)
        after = self._trees.workspace(changed, "after", self._progress)
        earlier = (
            [self._trees.workspace(self._trees.base, "before", self._progress, 2)]
            if takes_turns
            else []
        )
        for item in evidence.items:
            workspaces = [*earlier, after] if item.times > 1 else [after]
            *was, evidence.now[item.id] = measuring.measure(item, self._locked.lock, workspaces)
            evidence.before |= {item.id: was[0]} if was else {}

    def _measure(self, tree: str, side: str, items: list[Item]) -> Measurements:
        workspace = self._trees.workspace(tree, side, self._progress)
        return {
            item.id: measuring.measure(item, self._locked.lock, [workspace])[0] for item in items
        }

    def _repeat_failures(
        self,
        tree: str,
        side: str,
        found: Measurements,
        evidence: Evidence,
        judge: Callable[[Item], JudgedItem],
    ) -> None:
        """Run the commands that would condemn the work once more, and note what is flaky."""
        commands: list[Item] = [
            i for i in evidence.items if isinstance(i, CommandItem) and i.id in found
        ]
        suspects = [item for item in commands if _may_be_flaky(judge(item))]
        if suspects:
            # An earlier command may build what a later one needs.
            needed = commands[: commands.index(suspects[-1]) + 1]
            again = self._measure(tree, f"{side}, again", needed)
            for item in suspects:
                before = evidence.before.get(item.id)
                found[item.id] = measuring.without_flakes(found[item.id], again[item.id], before)

    def _measure_under_old_tests(self, changed: str, evidence: Evidence) -> None:
        edits = [edit for edit in evidence.edits if not edit.is_allowed and edit.role != EXAMPLES]
        items = [item for item in evidence.items if self._needs_old_tests(item, edits, evidence)]
        if not items:
            return
        tree = self._store.write_tree({edit.path: edit.undone for edit in edits}, changed)
        if tree == self._trees.base and all(item.id in evidence.before for item in items):
            evidence.old = {item.id: evidence.before[item.id] for item in items}
        elif tree != changed:
            evidence.old = self._measure(tree, "old tests", items)
            # Where lines were changed, the work comes to review whatever the old tests do.
            if evidence.required or not any(edit.needs_review for edit in edits):
                self._repeat_failures(tree, "old tests", evidence.old, evidence, evidence.judge_old)

    def _needs_old_tests(self, item: Item, edits: list[ProtectedEdit], evidence: Evidence) -> bool:
        """Say whether an item is also to be measured with the protected files as they were."""
        paths = self._store.entries(self._trees.base)
        had_tests = (self._protection.role_of(path) not in ("", protection.CARD) for path in paths)
        if not edits or (all(edit.is_new for edit in edits) and not any(had_tests)):
            return False
        if item in self._items:
            return (
                isinstance(item, CommandItem)
                or item.id in evidence.required
                or any(not e.is_new for e in edits)
            )
        # A check stands in for the card where there is none, unless it names a test that is new.
        return not self._items and not protection.names_something_new(item.run, edits)


def _are_run(examples: ProtectedEdit, before: Measurements) -> bool:
    """Say whether the examples in a file's docs are tests. Cargo always runs them."""
    tests = (name for found in before.values() for name in found.parts)
    return examples.path.endswith(".rs") or any(map(examples.bears_on, tests))


def _may_be_flaky(judged: JudgedItem) -> bool:
    """Say whether a second run could clear an item. Old failures are no surprise."""
    if not judged.regression or judged.now.status not in (PASS, FAIL):
        return False
    return bool(judged.broken) or not judged.now.failing()
