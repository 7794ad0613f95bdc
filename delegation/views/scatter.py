"""The geometry of a plot of estimates against answers, in a square from 0 to 100."""

import math
from typing import NamedTuple

from delegation.scorecard.results import Plot

_MOST_POINTS = 2000


class Scatter(NamedTuple):
    is_logarithmic: bool
    ticks: list[tuple[float, str]]
    # The answer's first, and then each baseline's.
    series: list[list[tuple[float, float]]]
    # The corners of the area in which no error is too large.
    band: list[tuple[float, float]]


def of(plot: Plot) -> Scatter:
    every = [plot.estimates, *plot.baselines.values()]
    values = [v for series in (plot.answers, *every) for v in series if math.isfinite(v)]
    is_logarithmic = min(values) > 0 and plot.worst < 1

    def scaled(value: float) -> float:
        return math.log(value) if is_logarithmic else value

    low, high = scaled(min(values)), scaled(max(values))
    margin = (high - low or 1) * 0.06
    low, high = low - margin, high + margin

    def place(value: float) -> float:
        return round((scaled(value) - low) / (high - low) * 100, 1)

    def at(share: float) -> float:
        level = low + share * (high - low)
        return math.exp(level) if is_logarithmic else level

    ticks = dict.fromkeys(float(f"{at(share):.2g}") for share in (0.1, 0.37, 0.63, 0.9))
    ends = [at(0), *([0] if at(0) < 0 < at(1) else []), at(1)]
    edges = ((end, side) for side in (1, -1) for end in ends[::side])
    step = 1 + len(plot.answers) // _MOST_POINTS
    return Scatter(
        is_logarithmic,
        [(place(tick), f"{tick:g}") for tick in ticks if 0 <= place(tick) <= 100],
        [
            list(zip(map(place, plot.answers), map(place, series), strict=True))[::step]
            for series in every
        ],
        [(place(end), place(end + side * abs(end) * plot.worst)) for end, side in edges],
    )
