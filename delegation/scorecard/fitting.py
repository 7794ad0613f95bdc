"""The arithmetic of estimates."""

import math
import statistics
from typing import NamedTuple

Exponents = dict[str, float]


class Errors(NamedTuple):
    median: float
    worst: float
    # None if all the estimates, or all the answers, are equal.
    spearman: float | None


def power_law(value: float, ratios: dict[str, list[float]], exponents: Exponents) -> list[float]:
    """Estimate each point from `ratios`, which has its inputs over those of the reference."""
    factors = ([ratio ** exponents[name] for ratio in ratios[name]] for name in ratios)
    return [math.prod(point, start=value) for point in zip(*factors, strict=True)]


def errors(estimated: list[float], answers: list[float]) -> Errors:
    relative = [
        abs(guess - true) / abs(true) for guess, true in zip(estimated, answers, strict=True)
    ]
    can_rank = len(set(estimated)) > 1 and len(set(answers)) > 1
    spearman = statistics.correlation(estimated, answers, method="ranked") if can_rank else None
    return Errors(statistics.median(relative), max(relative), spearman)


def fit(value: float, ratios: dict[str, list[float]], answers: list[float]) -> Exponents | None:
    """Fit exponents for the inputs that vary, or return None if the points do not settle them."""
    logs = {name: list(map(math.log, of)) for name, of in ratios.items() if set(of) != {1}}
    try:
        target = [math.log(answer / value) for answer in answers]
        return {name: _slope(name, logs, target) for name in logs}
    except ValueError:
        return None


def _slope(name: str, inputs: dict[str, list[float]], target: list[float]) -> float:
    """Return one input's least-squares coefficient, by first regressing the others out."""
    columns = [*(inputs[other] for other in inputs if other != name), inputs[name], target]
    while len(columns) > 2:
        columns = [_residuals(columns[0], column) for column in columns[1:]]
    if math.hypot(*columns[0]) < 1e-5 * math.hypot(*inputs[name]):
        raise ValueError("the other inputs explain this one")
    return statistics.linear_regression(*columns, proportional=True).slope


def _residuals(x: list[float], y: list[float]) -> list[float]:
    slope = statistics.linear_regression(x, y, proportional=True).slope
    return [b - slope * a for a, b in zip(x, y, strict=True)]
