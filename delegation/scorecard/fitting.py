"""The arithmetic of estimates."""

import math
import statistics
from bisect import bisect_left, bisect_right
from typing import NamedTuple

Exponents = dict[str, float]


class Errors(NamedTuple):
    median: float
    worst: float
    # None if all the estimates, or all the answers, are equal.
    spearman: float | None


def estimates(value: float, ratios: dict[str, list[float]], exponents: Exponents) -> list[float]:
    """`ratios` has each input at each point, over the same at the reference."""
    factors = ([ratio ** exponents[name] for ratio in ratios[name]] for name in ratios)
    return [math.prod(point, start=value) for point in zip(*factors, strict=True)]


def errors(estimated: list[float], answers: list[float]) -> Errors:
    relative = [
        abs(guess - true) / abs(true) for guess, true in zip(estimated, answers, strict=True)
    ]
    can_rank = len(set(estimated)) > 1 and len(set(answers)) > 1
    spearman = statistics.correlation(_ranks(estimated), _ranks(answers)) if can_rank else None
    return Errors(statistics.median(relative), max(relative), spearman)


def _ranks(values: list[float]) -> list[float]:
    """Ties share their mean rank."""
    ordered = sorted(values)
    return [(bisect_left(ordered, value) + bisect_right(ordered, value)) / 2 for value in values]


def fit(value: float, ratios: dict[str, list[float]], answers: list[float]) -> Exponents | None:
    """Least squares on the logarithms, for the inputs that vary. None if they do not settle it."""
    logs = {name: list(map(math.log, of)) for name, of in ratios.items() if set(of) != {1}}
    if any(answer / value <= 0 for answer in answers):
        return None
    columns = [*logs.values(), [math.log(answer / value) for answer in answers]]
    rows = [[math.fsum(map(float.__mul__, a, b)) for b in columns] for a in logs.values()]
    scales = [row[number] for number, row in enumerate(rows)]
    for number, scale in enumerate(scales):
        if rows[number][number] < 1e-10 * scale:
            return None
        pivot = [entry / rows[number][number] for entry in rows[number]]
        rows = [
            [entry - row[number] * p for entry, p in zip(row, pivot, strict=True)] for row in rows
        ]
        rows[number] = pivot
    return {name: row[-1] for name, row in zip(logs, rows, strict=True)}
