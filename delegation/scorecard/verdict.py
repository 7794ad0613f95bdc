"""Turn the measurements of a piece of work into its verdict."""

from collections import Counter

from delegation import runners
from delegation.phrases import listing, plural, storable
from delegation.runners import SETUP, SNAPSHOT, TEST
from delegation.scorecard import excerpts, measuring
from delegation.scorecard.card import CommandItem, Item
from delegation.scorecard.locked_card import LockedCard
from delegation.scorecard.measuring import GONE
from delegation.scorecard.protection import CARD, EXAMPLES, ProtectedEdit
from delegation.scorecard.results import (
    BETTER,
    ERROR,
    FAIL,
    PASS,
    SKIPPED,
    UNMEASURABLE,
    JudgedItem,
    Measurement,
    Result,
)

_CHANGES = {
    TEST: "It changes or removes lines of existing tests",
    EXAMPLES: "It changes examples that are run as tests",
    SNAPSHOT: "It changes snapshots",
    SETUP: "It changes how the tests are run",
    CARD: "It changes the scorecard itself, which only the user can allow",
}


class Evidence:
    """What has been measured so far, each by its item's id."""

    def __init__(
        self,
        locked: LockedCard,
        items: list[Item],
        required: set[str],
        edits: list[ProtectedEdit],
        before: dict[str, Measurement],
    ) -> None:
        self.locked, self.items, self.required, self.edits = locked, items, required, edits
        self.before = before
        # The whole work, and its code under the old tests.
        self.now: dict[str, Measurement] = {}
        self.old: dict[str, Measurement] = {}

    def removed_tests(self, item: Item) -> list[str]:
        """List the tests that are gone or newly skipped, and that an edit accounts for."""
        edits = [e for e in self.edits if not e.is_new and e.role not in (CARD, SETUP)]
        before, now, old = self.before.get(item.id), self.now[item.id], self.old.get(item.id)
        if not (edits and before):
            return []
        missing = [
            name
            for name, was in before.parts.items()
            if was in (PASS, FAIL) and now.parts.get(name, GONE) in (GONE, SKIPPED)
        ]
        changes_setup = any(edit.role == SETUP for edit in self.edits)

        def is_edits_doing(name: str) -> bool:
            # One that still runs under the old tests was taken away by their edits.
            still_runs = (
                not old or not old.parts or old.parts.get(name, GONE) not in (GONE, SKIPPED)
            )
            return (still_runs and not changes_setup) or any(e.bears_on(name) for e in edits)

        return list(filter(is_edits_doing, missing))

    def judge_work(self, item: Item) -> JudgedItem:
        found, before = self.now[item.id], self.before.get(item.id)
        judged = measuring.judge(item, self.locked, found, before, set(self.removed_tests(item)))
        if item.id in self.required and found.status != PASS and not judged.regression:
            judged.regression = f"it must pass, and does not: {found.reason}"
        return judged

    def judge_old(self, item: Item) -> JudgedItem:
        found, before = self.old[item.id], self.before.get(item.id)
        judged = measuring.judge(item, self.locked, found, before, set(self.now[item.id].flaky))
        # A test that failed before can also be made to pass by nothing but the edits.
        now = self.now[item.id]
        swayed = (name for name in found.failing() if now.parts.get(name) == PASS)
        judged.broken |= {name: found.parts[name] for name in swayed if name not in now.flaky}
        if failing := [name for name in found.failing() if name in judged.broken]:
            judged.regression = listing(failing, 5)
        elif found.status != PASS and (
            item.id in self.required or (now.status == PASS and not found.parts)
        ):
            judged.regression = listing(found.failing(), 5) or found.reason
        return judged

    def has_fault(self) -> bool:
        return any(self.judge_work(item).regression for item in self.items)


def decide(evidence: Evidence, against: str) -> Result:
    """Judge each item, and say what a reviewer would have to look at."""
    edits = [edit for edit in evidence.edits if not edit.is_allowed]
    result = Result([], against, list(dict.fromkeys(edit.path for edit in edits)))
    is_explained = any(map(_may_change_outcomes, edits))
    for item in evidence.items:
        judged = evidence.judge_work(item)
        old = evidence.judge_old(item) if item.id in evidence.old else None
        if old and old.regression and not judged.regression:
            failure = f"with the tests as they were, the new code fails: {old.regression}"
            is_goal = item.id in evidence.required and item.id in evidence.before
            if is_goal or not is_explained:
                lead = "it must pass" if is_goal else "its edits hide a failure"
                judged, old.regression = old, f"{lead}, and {failure}"
            else:
                result.to_review.append(f"Behaviour has changed, perhaps on purpose: {failure}.")
        if removed := evidence.removed_tests(item):
            result.to_review.append(f"It removes, renames or skips tests: {listing(removed, 5)}.")
        result.items.append(judged)
    for role, sentence in _CHANGES.items():
        if paths := [edit.path for edit in edits if edit.role == role and edit.needs_review]:
            result.to_review.append(f"{sentence}: {listing(paths)}.")
    result.card_changes = [edit.path for edit in edits if edit.role == CARD]
    if result.to_review:
        result.changed_lines = storable(excerpts.of_protected_edits(edits))
    result.shows_nothing = not result.faults and not any(map(_vouches, result.items))
    result.counts = _counts(evidence)
    return result


def _may_change_outcomes(edit: ProtectedEdit) -> bool:
    """Say whether an edit can rightly be why an old test passes. A new test or design cannot."""
    is_new_test = edit.is_new and edit.role == TEST and runners.is_test_name(edit.path)
    return not is_new_test and edit.role != CARD


def _vouches(item: JudgedItem) -> bool:
    sides = filter(None, (item.before, item.now))
    is_better = item.change == BETTER and item.now.value is not None and not item.now.parts
    return is_better or any(map(measuring.item_can_regress, sides))


def remarks(result: Result) -> list[str]:
    """List what is worth knowing about the items, and is no objection."""
    found = []
    for item in result.items:
        if item.now.flaky:
            found.append(
                f"{item.id}: flaky, since a second run differed: {listing(item.now.flaky)}"
            )
        if item.now.remark:
            found.append(f"{item.id}: {item.now.remark}")
        if result.against and not item.regression and not _vouches(item):
            how = "cannot be measured" if item.now.status == UNMEASURABLE else "does not pass"
            found.append(f"{item.id} shows nothing, as it {how} before or after: {item.now.reason}")
    return found


def _counts(evidence: Evidence) -> str:
    """Count the tests, or the items where no tests are known by name."""
    tally: Counter[str] = Counter()
    for item in (item for item in evidence.items if isinstance(item, CommandItem)):
        now = evidence.now[item.id]
        before = evidence.before[item.id].parts if item.id in evidence.before else {}
        tally["gone"] += len(before.keys() - now.parts.keys() - set(now.flaky)) if now.parts else 0
        for name, outcome in now.parts.items():
            if outcome in (FAIL, ERROR):
                tally["still" if before.get(name) in (FAIL, ERROR) else "failed"] += 1
            else:
                tally[outcome] += 1
                tally["new"] += outcome == PASS and name not in before
    if not tally.total():
        passed = sum(found.status == PASS for found in evidence.now.values())
        return f"{passed} of {plural(len(evidence.now), 'item')} passed"
    still = f"failed before and still {'does' if tally['still'] == 1 else 'do'}"
    words = {"failed": "failed", "still": still, SKIPPED: "skipped", "gone": "gone"}
    first = f"{tally[PASS]:,} passed" + (f", {tally['new']:,} new" if tally["new"] else "")
    return "; ".join([first, *(f"{tally[key]:,} {words[key]}" for key in words if tally[key])])
