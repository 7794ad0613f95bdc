"""One short segment, from the snapshot alone: the status line is redrawn many times a second."""

import os

from delegation.cache import snapshot
from delegation.gate.assessment import is_low, level_of
from delegation.phrases import duration, percent

_STALE_SECONDS = 600


def segment() -> str:
    latest = snapshot.load()
    if not latest:
        return "delegation: no figure yet"
    limits, rates = latest["settings"]["gate"], latest["figures"]["overall"]
    if limits["scope"] == "project":
        from delegation.system.repository import root_of

        rates = snapshot.project_rates(latest, os.getcwd(), root_of(os.getcwd()))
    low = " low" if is_low(level_of(rates, limits)) else ""
    age = f" ({duration(snapshot.age())} ago)" if snapshot.age() > _STALE_SECONDS else ""
    return f"delegation {percent(rates['rate'])}{low}{age}"
