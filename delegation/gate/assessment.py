"""Is the rate low? The gate, `check` and every view ask here."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from delegation.cache.snapshot import Rates

    class Thresholds(TypedDict):
        warn_below: float
        block_below: float
        min_lines: int


UNJUDGED, POOR, LOW, GOOD = "none", "poor", "low", "good"


def assess(rate: float | None, lines: int, thresholds: Thresholds) -> str:
    """Rate a figure: POOR is under the blocking threshold, and LOW under the warning one alone."""
    if rate is None or lines < thresholds["min_lines"]:
        return UNJUDGED
    if rate < thresholds["block_below"]:
        return POOR
    return LOW if rate < thresholds["warn_below"] else GOOD


def level_of(rates: Rates, thresholds: Thresholds) -> str:
    return assess(rates["rate"], rates["delegate_lines"] + rates["supervisor_lines"], thresholds)


def is_low(level: str) -> bool:
    return level in (POOR, LOW)
