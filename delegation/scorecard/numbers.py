"""The `number` item, and what holds for any value with a limit. Medians judge."""

import json
import math
import statistics
from contextlib import suppress

from delegation.scorecard.card import BoundedItem, NumberItem
from delegation.scorecard.results import (
    BETTER,
    FAIL,
    PASS,
    SAME,
    WORSE,
    Measurement,
    UnmeasurableError,
)
from delegation.scorecard.workspace import Workspace

# On a busy machine one round of samples often misses a slowdown, so a doubtful one is repeated.
MAX_ROUNDS = 4
# Over those rounds, a difference between equal sides is taken for real about one time in forty.
_CHANCE, _DOUBTFUL = 0.01, 0.5
# With fewer samples, even sides that do not overlap at all do so by chance one time in ten.
_SAMPLES_TO_TELL = 4


def measure(item: NumberItem, workspace: Workspace) -> Measurement:
    ran = workspace.run(item.run, item.seconds)
    if ran.code:
        raise UnmeasurableError(f"its command failed (exit {ran.code})")
    last_line = ran.printed.strip().rpartition("\n")[2].strip()
    try:
        value = float(_under_key(item.key, ran.printed, last_line) if item.key else last_line)
    except ValueError, OverflowError:
        raise UnmeasurableError(f"its last line is not a number: {last_line[:60]!r}") from None
    return Measurement(PASS, value)


def _under_key(key: str, *texts: str) -> float:
    for text in texts:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            value = json.loads(text)
            for name in key.split("."):
                value = value[int(name) if isinstance(value, list) else name]
            if type(value) in (int, float):
                return float(value)
    raise UnmeasurableError(f"it printed no JSON with a number under {key!r}")


def describe_limits(item: BoundedItem) -> str:
    limits = (("at least", item.min), ("at most", item.max))
    return " and ".join(f"{words} {limit:g}" for words, limit in limits if limit is not None)


def combine(item: BoundedItem, samples: list[Measurement]) -> Measurement:
    found, values = samples[-1], [sample.value or 0.0 for sample in samples]
    if not all(map(math.isfinite, values)):
        raise UnmeasurableError("its value is not finite")
    found.value, found.samples = statistics.median(values), values
    if len(values) > 1:
        low, _, high = statistics.quantiles(values, method="inclusive")
        found.details |= {"samples": values, "iqr": high - low}
        if item.noise is not None and high - low > item.noise:
            spread = f"an interquartile range of {high - low:g}, over its noise of {item.noise:g}"
            raise UnmeasurableError(f"it does not repeat: {spread}")
    if _excess(item, found.value) > 0:
        found.status, found.reason = FAIL, f"{found.value:g} is not {describe_limits(item)}"
    return found


def _excess(item: BoundedItem, value: float) -> float:
    """Return how far a value is past its limit. Between two limits, none is better than another."""
    over = -math.inf if item.max is None else value - item.max
    under = -math.inf if item.min is None else item.min - value
    return max(over, under, 0 if item.min is not None and item.max is not None else -math.inf)


def better_or_worse(item: BoundedItem, before: float, after: float) -> str:
    moved = _excess(item, after) - _excess(item, before)
    if not moved or abs(after - before) <= (item.noise or 0) * (1 + 1e-9):
        return SAME
    return WORSE if moved > 0 else BETTER


def differ_significantly(before: list[float], after: list[float]) -> bool:
    """Say whether the Mann-Whitney test tells the two sides apart."""
    return _chance(before, after) < _CHANCE


def is_in_doubt(item: BoundedItem, before: list[float], after: list[float]) -> bool:
    """Say whether the medians moved, and more samples could well show that this is real."""
    has_moved = better_or_worse(item, statistics.median(before), statistics.median(after)) != SAME
    return has_moved and _CHANCE <= _chance(before, after) <= _DOUBTFUL


def _chance(before: list[float], after: list[float]) -> float:
    """Return how often equal sides would be this far apart."""
    if len(set(before)) == len(set(after)) == 1:
        return float(before[0] == after[0])
    if len(after) < _SAMPLES_TO_TELL:
        return 1
    pairs = len(before) * len(after)
    wins = sum((a > b) + (a == b) / 2 for a in after for b in before)
    if wins in (0, pairs):
        return 0
    spread = math.sqrt(pairs * (len(before) + len(after) + 1) / 12)
    return 2 * statistics.NormalDist().cdf((0.5 - abs(wins - pairs / 2)) / spread)
