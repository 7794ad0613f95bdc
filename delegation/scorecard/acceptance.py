"""Is a delegate's work good? It changed something, nothing regressed, and the goals are met."""

from typing import NamedTuple

from delegation.phrases import listing
from delegation.scorecard import measuring, patterns, starter
from delegation.scorecard.card import Command, Item
from delegation.scorecard.results import FAIL, PASS, SKIPPED, UNMEASURABLE, Judged, Result
from delegation.scorecard.ruler import Ruler
from delegation.scorecard.trial import Trial
from delegation.trees.object_store import Change

_AGAINST = "the tree that the run began with"


class Decision(NamedTuple):
    # Empty if it is accepted.
    objections: list[str]
    result: Result
    # The items that the objections are about.
    failing: list[Judged]
    # What would be applied, and the changes to the ruler's files that would not.
    tree: str
    held_back: list[str]
    remarks: list[str]

    @property
    def is_final(self) -> bool:
        """Another round would be another guess at held-out answers."""
        return any(item.is_secret for item in self.failing)


def _is_new_test(change: Change, ruler: Ruler) -> bool:
    guarded = [pattern for item in ruler.items() for pattern in item.guarded_paths()]
    return not change.before and not patterns.matches(["/scorecard.*", *guarded], change.path)


def decide(trial: Trial, changed: str, commands: list[str], goals: list[str]) -> Decision:
    free, protected = trial.split(changed)
    added = [change for change in protected if _is_new_test(change, trial.ruler)]
    held_back = [change.path for change in protected if change not in added]
    tree = trial.store.with_changes(trial.base, free + added) if held_back else changed
    if not free and all(patterns.matches(starter.RUNNER_FILES, change.path) for change in added):
        touched = [change.path for change in protected]
        nothing = (
            f"it changed only protected files ({listing(touched)})"
            if touched
            else "it changed nothing"
        )
        return Decision([nothing], Result([], _AGAINST, touched), [], tree, held_back, [])
    checks = [Command(id=f"check {n}", run=check) for n, check in enumerate(commands, 1)]
    items = trial.ruler.items()
    # With no card, a check may well be of a test that the delegate was asked to write.
    new_tests = [c.path for c in added if not patterns.matches(starter.RUNNER_FILES, c.path)]
    result = trial.judge(
        changed, items, _AGAINST, checks, also=[] if trial.ruler.source else new_tests
    )
    required = {*goals, *(check.id for check in checks)}
    faults = {
        item.id: fault for item in result.items if (fault := _fault(item, item.id in required))
    }
    if not faults and all(item.now.status == UNMEASURABLE for item in result.items):
        faults = {item.id: f"it cannot be measured: {item.now.reason}" for item in result.items}
    objections = [f"{name}: {fault}" for name, fault in faults.items()]
    remarks = [
        f"{item.id} was not measured: {item.now.reason}"
        for item in result.items
        if item.now.status == UNMEASURABLE and not faults
    ]
    remarks += [f"{item.id}: {item.now.remark}" for item in result.items if item.now.remark]
    if added and not objections:
        objections, more = _try_new_files(trial, tree, items, result)
        remarks += more
    failing = [item for item in result.items if item.id in faults]
    return Decision(objections, result, failing, tree, held_back, remarks)


def _fault(item: Judged, is_required: bool) -> str:
    if item.regression or not is_required:
        return item.regression
    if item.now.status != PASS:
        return f"it must pass, and does not: {item.now.reason}"
    # An error may be that of a file that could not be loaded, which rightly goes once it can be.
    failed = [
        name for name, was in (item.before.parts if item.before else {}).items() if was == FAIL
    ]
    hidden = [name for name in failed if item.now.parts.get(name, SKIPPED) == SKIPPED]
    return f"what failed before is skipped or gone, not mended: {listing(hidden)}" if hidden else ""


def _try_new_files(
    trial: Trial, tree: str, items: list[Item], result: Result
) -> tuple[list[str], list[str]]:
    """New protected files come along, so they may add tests and must change no other's outcome."""
    without = {item.id: item.now for item in result.items}
    commands = [item for item in items if isinstance(item, Command)]
    sites = [trial.site(tree, "with-new-tests")] if commands else []
    objections, remarks = [], []
    for item in commands:
        was, (now,) = without[item.id], measuring.measure(item, trial.ruler.lock, sites)
        swayed = [name for name, outcome in was.parts.items() if now.parts.get(name) != outcome]
        if swayed or (was.status == FAIL and now.status == PASS):
            what = listing(swayed) or "the item"
            objections.append(f"{item.id}: the new protected files change the outcome of {what}")
        elif new := [name for name in now.failing() if name not in was.parts]:
            remarks.append(f"{item.id}: new tests fail: {listing(new)}")
        elif was.status == PASS != now.status:
            remarks.append(f"{item.id} does not pass with the new tests: {now.reason}")
    return objections, remarks
