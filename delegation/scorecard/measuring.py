"""Measure an item of any kind, and say how it has changed."""

from collections.abc import Sequence

from delegation.phrases import listing
from delegation.scorecard import commands, numbers
from delegation.scorecard.card import Bounded, Command, Item, Number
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
from delegation.scorecard.ruler import Ruler, Waiver
from delegation.scorecard.site import Site

GONE = "gone"
_RANKS = {UNMEASURABLE: 0, FAIL: 1, DOCUMENTED: 1, PASS: 2}


def measure(item: Item, sites: Sequence[Site]) -> list[Measurement]:
    """One for each site. They take turns at going first, so that a drift hits both alike."""
    samples: dict[Site, list[Measurement]] = {site: [] for site in sites}
    for turn in range(item.times):
        for site in sites[:: -1 if turn % 2 else 1]:
            if not any(sample.status == UNMEASURABLE for sample in samples[site]):
                site.watch.tell(
                    item.id + (f" ({turn + 1} of {item.times})" if item.times > 1 else "")
                )
                samples[site].append(_sample(item, site))
    return [_combined(item, taken) for taken in samples.values()]


def _sample(item: Item, site: Site) -> Measurement:
    if site.fault:
        return Measurement(UNMEASURABLE, reason=site.fault, output=site.output)
    site.begin()
    try:
        found = _by_kind(item, site)
    except UnmeasurableError as error:
        found = Measurement(UNMEASURABLE, reason=str(error))
    # Whoever reads this works in another tree.
    found.output, found.folder = site.output.replace(site.root + "/", ""), site.out
    found.messages = {
        name: text.replace(site.root + "/", "") for name, text in found.messages.items()
    }
    return found


def _by_kind(item: Item, site: Site) -> Measurement:
    if isinstance(item, Command):
        return commands.measure(item, site)
    assert isinstance(item, Number)
    return numbers.measure(item, site)


def _combined(item: Item, samples: list[Measurement]) -> Measurement:
    last = samples[-1]
    if isinstance(item, Bounded) and last.status != UNMEASURABLE:
        try:
            return numbers.combine(item, samples)
        except UnmeasurableError as error:
            last.status, last.value, last.reason = UNMEASURABLE, None, str(error)
    return last


def judge(item: Item, ruler: Ruler, now: Measurement, before: Measurement | None = None) -> Judged:
    for found in filter(None, (now, before)):
        waiver = ruler.lock.waived.get(item.id)
        if waiver and found.status == FAIL and not _is_past(item, waiver, found):
            found.status, found.reason = DOCUMENTED, waiver.why
    limit = numbers.limit_of(item) if isinstance(item, Bounded) else ""
    judged = Judged(item.id, item.why, item.run, limit, now, before)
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


def _change(item: Item, before: Measurement, now: Measurement) -> str:
    if isinstance(item, Bounded) and before.value is not None and now.value is not None:
        is_real = numbers.differ(before.samples, now.samples)
        return numbers.direction(item, before.value, now.value) if is_real else SAME
    old, new = ((_RANKS[found.status], -len(found.failing())) for found in (before, now))
    return SAME if new == old else BETTER if new > old else WORSE


def _is_past(item: Item, waiver: Waiver, found: Measurement) -> bool:
    if isinstance(item, Bounded) and waiver.value is not None and found.value is not None:
        return numbers.direction(item, waiver.value, found.value) == WORSE
    return not set(found.failing()) <= set(waiver.failing)
