"""Measure an item of any kind, and say how it has changed."""

import math
import os
import re
from collections.abc import Sequence, Set

from delegation.phrases import listing, threshold
from delegation.pictures import PictureError
from delegation.scorecard import card, commands, designs, numbers, objects, predictions
from delegation.scorecard.card import Item
from delegation.scorecard.locked_card import CardLock, LockedCard, Waiver
from delegation.scorecard.results import (
    BETTER,
    DOCUMENTED,
    ERROR,
    FAIL,
    PASS,
    SAME,
    SKIPPED,
    UNMEASURABLE,
    WORSE,
    JudgedItem,
    Measurement,
    Result,
    UnmeasurableError,
)
from delegation.scorecard.workspace import Progress, Workspace
from delegation.trees.scratch import Scratch

GONE = "gone"
_RANKS = {UNMEASURABLE: 0, FAIL: 1, DOCUMENTED: 1, PASS: 2}


def measure(item: Item, lock: CardLock, workspaces: Sequence[Workspace]) -> list[Measurement]:
    """Measure an item in each workspace. They take turns at going first, against any drift."""
    samples: dict[Workspace, list[Measurement]] = {workspace: [] for workspace in workspaces}
    for rounds in range(1, numbers.MAX_ROUNDS + 1):
        turns = rounds * item.times
        for turn in range(turns - item.times, turns):
            for workspace in workspaces[:: -1 if turn % 2 else 1]:
                if not any(sample.status == UNMEASURABLE for sample in samples[workspace]):
                    workspace.progress.tell(
                        item.id + (f" ({turn + 1} of {turns})" if turns > 1 else "")
                    )
                    samples[workspace].append(_sample(item, lock, workspace))
        if not _needs_more(item, list(samples.values())):
            break
    return [_combined(item, taken) for taken in samples.values()]


def _needs_more(item: Item, sides: list[list[Measurement]]) -> bool:
    is_measured = all(side[-1].status != UNMEASURABLE for side in sides)
    if not (isinstance(item, card.NumberItem) and len(sides) == 2 and is_measured):
        return False
    before, after = ([sample.value or 0.0 for sample in side] for side in sides)
    return numbers.is_in_doubt(item, before, after)


def _sample(item: Item, lock: CardLock, workspace: Workspace) -> Measurement:
    if workspace.fault:
        return Measurement(UNMEASURABLE, reason=workspace.fault, output=workspace.output)
    workspace.begin()
    try:
        found = _by_kind(item, lock, workspace)
    except (UnmeasurableError, PictureError) as error:
        found = Measurement(UNMEASURABLE, reason=str(error))

    def portable(text: str) -> str:
        """Remove this tree's paths from text, since whoever reads it works in another tree."""
        return text.replace(workspace.root + "/", "").replace(workspace.out, "$SCORE_OUT")

    found.output, found.reason, found.folder = (
        portable(workspace.output),
        portable(found.reason),
        workspace.out,
    )
    found.messages = {name: portable(text) for name, text in found.messages.items()}
    return found


def _by_kind(item: Item, lock: CardLock, workspace: Workspace) -> Measurement:
    if isinstance(item, card.CommandItem):
        return commands.measure(item, workspace)
    if isinstance(item, card.DesignItem):
        return designs.measure(item, workspace, lock.approved.get(item.id, {}))
    if isinstance(item, card.VisualObjectItem):
        return objects.measure(item, workspace)
    if isinstance(item, card.PredictionItem):
        return predictions.measure(item, workspace, lock.held_out.get(item.held_out, ""))
    assert isinstance(item, card.NumberItem)
    return numbers.measure(item, workspace)


def _combined(item: Item, samples: list[Measurement]) -> Measurement:
    last = samples[-1]
    if isinstance(item, card.BoundedItem) and last.status != UNMEASURABLE:
        try:
            if isinstance(item, card.VisualObjectItem):
                objects.check_repeatable(samples)
            return numbers.combine(item, samples)
        except UnmeasurableError as error:
            last.status, last.value, last.reason = UNMEASURABLE, None, str(error)
    return last


def score_in_place(
    root: str, locked: LockedCard, items: list[Item], scratch: Scratch, progress: Progress
) -> Result:
    """Measure the working tree where it is."""
    workspace = Workspace(root, dict(os.environ), scratch, progress)
    return Result(
        [judge(item, locked, measure(item, locked.lock, [workspace])[0]) for item in items]
    )


def item_can_regress(found: Measurement) -> bool:
    """Say whether bad work could show against a measurement: it passes, or a test of it does."""
    is_held_to_waiver = found.status == DOCUMENTED and found.value is not None and not found.parts
    return found.status == PASS or is_held_to_waiver or PASS in found.parts.values()


def without_flakes(
    first: Measurement, second: Measurement, before: Measurement | None
) -> Measurement:
    """Join two runs of a command on one tree. A test that passed in either has passed."""
    if second.status == UNMEASURABLE:
        return first
    if not first.failing() and first.status == FAIL and second.status == PASS:
        second.flaky = ["its exit code"]
        return second
    varied = [n for n, outcome in second.parts.items() if first.parts.get(n, outcome) != outcome]
    # A test whose name holds a random value seems gone in every run.
    shapes = set(map(_shape, first.parts.keys() ^ second.parts.keys()))
    gone = before.parts.keys() - first.parts.keys() - second.parts.keys() if before else ()
    first.flaky = [name for name in varied if PASS in (first.parts[name], second.parts[name])]
    first.flaky += sorted(name for name in gone if _shape(name) in shapes)
    has_failed = bool(first.failing())
    known = before.parts if before else {}
    first.parts |= {
        name: PASS
        for name, outcome in second.parts.items()
        if outcome == PASS and (name in first.parts or name in known)
    }
    # A file that failed to load in one run only.
    for name in [
        name for name in first.failing() if name not in second.parts and first.parts[name] == ERROR
    ]:
        del first.parts[name]
        first.flaky.append(name)
    if has_failed:
        # The command can also fail for a reason that is no test's.
        first.status, first.reason = (
            (PASS, "") if second.failing() else (second.status, second.reason)
        )
        commands.update_from_tests(first)
    return first


def _shape(test: str) -> str:
    return re.sub(r"\[.*|[\da-f-]*\d[\da-f-]*", "", test)


def _broken_parts(item: Item, before: Measurement, now: Measurement) -> dict[str, str]:
    """Return each part that is worse than it was, with what it does now."""
    if now.status == UNMEASURABLE:
        return {}
    outcomes = {
        name: now.parts.get(name, GONE) for name, was in before.parts.items() if was != SKIPPED
    }
    broken = {n: outcome for n, outcome in outcomes.items() if before.parts[n] == PASS != outcome}
    if not isinstance(item, card.CommandItem):
        return broken
    # A failing test can be hidden too. An error may be a file's, which rightly goes once it loads.
    hidden = {n: o for n, o in outcomes.items() if before.parts[n] == FAIL and o in (GONE, SKIPPED)}
    moved = {name.rpartition("::")[2] for name, outcome in hidden.items() if outcome == GONE}
    new = (name for name in now.failing() if before.parts.get(name, SKIPPED) == SKIPPED)
    return {n: now.parts[n] for n in new if n.rpartition("::")[2] not in moved} | broken | hidden


def _describe(broken: dict[str, str], before: Measurement) -> str:
    words = {GONE: "is gone", SKIPPED: "is skipped"}
    groups: dict[str, list[str]] = {}
    for name in sorted(broken, key=lambda name: broken[name] in words):
        was = {PASS: "what passed before", FAIL: "what failed before"}.get(
            before.parts.get(name, "")
        )
        groups.setdefault(was or "among the new tests", []).append(
            f"{name} {words.get(broken[name], 'fails')}"
        )
    return "; ".join(f"{lead}: {listing(tests, 5)}" for lead, tests in groups.items())


def judge(
    item: Item,
    locked: LockedCard,
    now: Measurement,
    before: Measurement | None = None,
    excused: Set[str] = frozenset(),
) -> JudgedItem:
    """Hold a measurement to its waiver, and to the one before. `excused` tests are left out."""
    for found in filter(None, (now, before)):
        waiver = locked.lock.waived.get(item.id)
        if waiver and found.status == FAIL and not _is_past(item, waiver, found):
            found.status, found.reason = DOCUMENTED, waiver.why
    judged = JudgedItem(item.id, item.why, item.run, _limit_of(item, locked.lock), now, before)
    judged.is_secret = isinstance(item, card.PredictionItem)
    if before is None:
        return judged
    broken, excused = _broken_parts(item, before, now), {*excused, *now.flaky}
    judged.broken = {name: outcome for name, outcome in broken.items() if name not in excused}
    judged.change = WORSE if judged.broken else _change(item, before, now)
    if judged.broken:
        judged.regression = _describe(judged.broken, before)
    elif judged.change == WORSE and now.status == UNMEASURABLE:
        judged.regression = f"it can no longer be measured: {now.reason}"
    elif judged.change == WORSE and now.status != PASS:
        judged.regression = f"it is worse: {now.reason}"
    return judged


def _limit_of(item: Item, lock: CardLock) -> str:
    if isinstance(item, card.DesignItem):
        return "no change" if item.id in lock.approved else f"at most {threshold(item.max_changed)}"
    if isinstance(item, card.PredictionItem):
        return f"at most {threshold(item.median)}"
    return numbers.describe_limits(item) if isinstance(item, card.BoundedItem) else ""


def _by_slack(item: Item, before: float | None, now: float | None) -> str:
    if item.slack is None or before == now:
        return SAME
    # An answer that is not valid has no value, and is worse than any that has one.
    moved = (math.inf if now is None else now) - (math.inf if before is None else before)
    return SAME if abs(moved) <= item.slack else WORSE if moved > 0 else BETTER


def _change(item: Item, before: Measurement, now: Measurement) -> str:
    if isinstance(item, card.BoundedItem) and before.value is not None and now.value is not None:
        is_real = numbers.differ_significantly(before.samples, now.samples)
        return numbers.better_or_worse(item, before.value, now.value) if is_real else SAME
    old, new = ((_RANKS[found.status], -len(found.failing())) for found in (before, now))
    if new == old:
        return _by_slack(item, before.value, now.value)
    return BETTER if new > old else WORSE


def _is_past(item: Item, waiver: Waiver, found: Measurement) -> bool:
    if isinstance(item, card.BoundedItem) and waiver.value is not None and found.value is not None:
        return numbers.better_or_worse(item, waiver.value, found.value) == WORSE
    has_grown = _by_slack(item, waiver.value, found.value) == WORSE
    return has_grown or not set(found.failing()) <= set(waiver.failing)
