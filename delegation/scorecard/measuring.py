"""Measure an item of any kind, and say how it has changed."""

import math
from collections.abc import Sequence

from delegation.phrases import listing, threshold
from delegation.pictures import PictureError
from delegation.scorecard import commands, designs, estimates, numbers, objects
from delegation.scorecard.card import Bounded, Command, Design, Estimate, Item, Number, Object
from delegation.scorecard.results import (
    BETTER,
    DOCUMENTED,
    FAIL,
    PASS,
    SAME,
    SKIPPED,
    UNMEASURABLE,
    WORSE,
    Judged,
    Measurement,
    UnmeasurableError,
)
from delegation.scorecard.ruler import Lock, Ruler, Waiver
from delegation.scorecard.site import Site

GONE = "gone"
_RANKS = {UNMEASURABLE: 0, FAIL: 1, DOCUMENTED: 1, PASS: 2}


def measure(item: Item, lock: Lock, sites: Sequence[Site]) -> list[Measurement]:
    """One for each site. They take turns at going first, so that a drift hits both alike."""
    samples: dict[Site, list[Measurement]] = {site: [] for site in sites}
    for rounds in range(1, numbers.MAX_ROUNDS + 1):
        turns = rounds * item.times
        for turn in range(turns - item.times, turns):
            for site in sites[:: -1 if turn % 2 else 1]:
                if not any(sample.status == UNMEASURABLE for sample in samples[site]):
                    site.watch.tell(item.id + (f" ({turn + 1} of {turns})" if turns > 1 else ""))
                    samples[site].append(_sample(item, lock, site))
        if not _needs_more(item, list(samples.values())):
            break
    return [_combined(item, taken) for taken in samples.values()]


def _needs_more(item: Item, sides: list[list[Measurement]]) -> bool:
    is_measured = all(side[-1].status != UNMEASURABLE for side in sides)
    if not (isinstance(item, Number) and len(sides) == 2 and is_measured):
        return False
    before, after = ([sample.value or 0.0 for sample in side] for side in sides)
    return numbers.is_in_doubt(item, before, after)


def _sample(item: Item, lock: Lock, site: Site) -> Measurement:
    if site.fault:
        return Measurement(UNMEASURABLE, reason=site.fault, output=site.output)
    site.begin()
    try:
        found = _by_kind(item, lock, site)
    except (UnmeasurableError, PictureError) as error:
        found = Measurement(UNMEASURABLE, reason=str(error))

    def portable(text: str) -> str:
        """Whoever reads it works in another tree."""
        return text.replace(site.root + "/", "").replace(site.out, "$SCORE_OUT")

    found.output, found.reason, found.folder = (
        portable(site.output),
        portable(found.reason),
        site.out,
    )
    found.messages = {name: portable(text) for name, text in found.messages.items()}
    return found


def _by_kind(item: Item, lock: Lock, site: Site) -> Measurement:
    if isinstance(item, Command):
        return commands.measure(item, site)
    if isinstance(item, Design):
        return designs.measure(item, site, lock.approved.get(item.id, {}))
    if isinstance(item, Object):
        return objects.measure(item, site)
    if isinstance(item, Estimate):
        return estimates.measure(item, site, lock.held_out.get(item.held_out, ""))
    assert isinstance(item, Number)
    return numbers.measure(item, site)


def _combined(item: Item, samples: list[Measurement]) -> Measurement:
    last = samples[-1]
    if isinstance(item, Bounded) and last.status != UNMEASURABLE:
        try:
            if isinstance(item, Object):
                objects.check_repeatable(samples)
            return numbers.combine(item, samples)
        except UnmeasurableError as error:
            last.status, last.value, last.reason = UNMEASURABLE, None, str(error)
    return last


def judge(item: Item, ruler: Ruler, now: Measurement, before: Measurement | None = None) -> Judged:
    for found in filter(None, (now, before)):
        waiver = ruler.lock.waived.get(item.id)
        if waiver and found.status == FAIL and not _is_past(item, waiver, found):
            found.status, found.reason = DOCUMENTED, waiver.why
    judged = Judged(item.id, item.why, item.run, _limit_of(item, ruler.lock), now, before)
    judged.is_secret = isinstance(item, Estimate)
    if before is None:
        return judged
    if now.status != UNMEASURABLE:
        outcomes = {
            name: now.parts.get(name, GONE) for name, was in before.parts.items() if was == PASS
        }
        judged.broken = {name: outcome for name, outcome in outcomes.items() if outcome != PASS}
    judged.change = WORSE if judged.broken else _change(item, before, now)
    if judged.broken:
        words = {GONE: "is gone", SKIPPED: "is skipped"}
        broken = [
            f"{name} {words.get(outcome, 'fails')}" for name, outcome in judged.broken.items()
        ]
        judged.regression = f"what passed before: {listing(broken, 5)}"
    elif judged.change == WORSE and now.status == UNMEASURABLE:
        judged.regression = f"it can no longer be measured: {now.reason}"
    elif judged.change == WORSE and now.status != PASS:
        judged.regression = f"it is worse: {now.reason}"
    return judged


def _limit_of(item: Item, lock: Lock) -> str:
    if isinstance(item, Design):
        return "no change" if item.id in lock.approved else f"at most {threshold(item.max_changed)}"
    if isinstance(item, Estimate):
        return f"at most {threshold(item.median)}"
    return numbers.limit_of(item) if isinstance(item, Bounded) else ""


def _by_slack(item: Item, before: float | None, now: float | None) -> str:
    if item.slack is None or before == now:
        return SAME
    # An answer that is not valid has no value, and is worse than any that has one.
    moved = (math.inf if now is None else now) - (math.inf if before is None else before)
    return SAME if abs(moved) <= item.slack else WORSE if moved > 0 else BETTER


def _change(item: Item, before: Measurement, now: Measurement) -> str:
    if isinstance(item, Bounded) and before.value is not None and now.value is not None:
        is_real = numbers.differ(before.samples, now.samples)
        return numbers.direction(item, before.value, now.value) if is_real else SAME
    old, new = ((_RANKS[found.status], -len(found.failing())) for found in (before, now))
    if new == old:
        return _by_slack(item, before.value, now.value)
    return BETTER if new > old else WORSE


def _is_past(item: Item, waiver: Waiver, found: Measurement) -> bool:
    if isinstance(item, Bounded) and waiver.value is not None and found.value is not None:
        return numbers.direction(item, waiver.value, found.value) == WORSE
    has_grown = _by_slack(item, waiver.value, found.value) == WORSE
    return has_grown or not set(found.failing()) <= set(waiver.failing)
