"""All that a computed figure depends on, so that a stored one can be proved current."""

from __future__ import annotations

import time

import delegation
from delegation.agents.listing import Listing
from delegation.config import paths
from delegation.counting import COUNTING_VERSION
from delegation.system.files import signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypedDict

    from delegation.agents.listing import Root

    class Fingerprint(TypedDict):
        setup: list[object]
        variables: list[str]
        roots: list[Root]
        logs: list[int]
        # The store's own signature, which changes with its id and its commit number.
        store: list[int]
        day: list[float]


def release() -> list[object]:
    """Changes when the package is upgraded or installed again."""
    return [delegation.__version__, COUNTING_VERSION, signature(delegation.__file__)]


def setup(variables: Iterable[str]) -> list[object]:
    """The package, the settings file and the environment."""
    values = [paths.variable(name) for name in (*variables, "HOME", "TMPDIR")]
    # Sandboxes move TMPDIR about inside folders that count as temporary anyway.
    if values[-1].removeprefix("/private").startswith(("/tmp/", "/var/folders/")):
        values[-1] = ""
    zone = [time.timezone, time.altzone, *time.tzname]
    return [release(), paths.config_file(), signature(paths.config_file()), values, zone]


def store_signature() -> list[int]:
    return signature(paths.history_file()) + signature(paths.history_file() + ".wal")


def same_setup(basis: Fingerprint) -> bool:
    """Whether the date, the settings and the environment still match. Cheap."""
    starts, ends = basis["day"]
    return starts <= time.time() < ends and basis["setup"] == setup(basis["variables"])


def is_current(basis: Fingerprint) -> bool:
    return (
        same_setup(basis)
        and basis["store"] == store_signature()
        and basis["logs"] == Listing(basis["roots"]).fingerprint()
    )
