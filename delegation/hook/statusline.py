"""One short segment, from the snapshot alone: the status line is redrawn many times a second."""

from __future__ import annotations

import os

from delegation.cache import snapshot
from delegation.phrases import duration, percent

_STALE_SECONDS = 600


def segment() -> str:
    latest = snapshot.load()
    if not latest:
        return "delegation: no figure yet"
    limits, standing = latest["settings"]["gate"], latest["figures"]["overall"]
    if limits["scope"] == "project":
        from delegation.system.repository import root_of

        standing = snapshot.project_standing(latest, os.getcwd(), root_of(os.getcwd()))
    rate, age = standing["rate"], snapshot.age()
    enough = standing["delegate_lines"] + standing["supervisor_lines"] >= limits["min_lines"]
    low = " low" if enough and rate is not None and rate < limits["warn_below"] else ""
    return f"delegation {percent(rate)}{low}" + (
        f" ({duration(age)} ago)" if age > _STALE_SECONDS else ""
    )
