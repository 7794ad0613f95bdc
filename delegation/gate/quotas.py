"""An agent's quota, in words."""

import time

from delegation.cache.snapshot import Quota
from delegation.phrases import duration

NEARLY_GONE = 90

_NAMES = {1440: "daily", 10080: "weekly"}


def in_force(quotas: list[Quota], least: float = 0) -> list[Quota]:
    return [q for q in quotas if q["resets"] > time.time() and q["used_percent"] >= least]


def describe(quota: Quota) -> str:
    agent, minutes = quota["agent"].capitalize(), quota["window_minutes"]
    if not minutes:
        return f"{agent} was refused for its quota {duration(time.time() - quota['at'])} ago."
    span = _NAMES.get(minutes) or f"{minutes / 60:g}-hour"
    left = duration(quota["resets"] - time.time())
    return (
        f"{agent} has used {quota['used_percent']:g}% of its {span} quota, which resets in {left}."
    )
