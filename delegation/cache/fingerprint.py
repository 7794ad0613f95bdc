"""All that a computed figure depends on, so that a stored one can be proved current."""

import os
import time

import delegation
from delegation.config import paths
from delegation.counting import COUNTING_VERSION
from delegation.system.files import Signature, folder_from_env, signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypedDict

    from delegation.agents.listing import Listing, Root

    class Fingerprint(TypedDict):
        setup: list[object]
        variables: list[str]
        roots: list[Root]
        logs: Signature
        # The logs that are likeliest to have changed, which are looked at before all are listed.
        newest: dict[str, Signature]
        # Changes with the store's id and its commit number.
        store: Signature
        # The day on which it holds, in seconds.
        starts: float
        ends: float


def package_id() -> list[object]:
    """Return a value that changes when the package is upgraded or installed again."""
    return [delegation.__version__, COUNTING_VERSION, signature(delegation.__file__)]


def folders_from_env(variables: Iterable[str]) -> list[str]:
    temporary = folder_from_env("TMPDIR")
    # Sandboxes move TMPDIR about inside folders that count as temporary anyway.
    if temporary.removeprefix("/private").startswith(("/tmp/", "/var/folders/")):
        temporary = ""
    return [temporary, *map(folder_from_env, (*variables, "HOME"))]


def setup_signature(variables: Iterable[str]) -> list[object]:
    """Describe the package, the settings file and the environment."""
    # Two zones can share their offsets and abbreviations, and differ in name and in history.
    zone = [os.environ.get("TZ"), signature("/etc/localtime"), time.timezone, *time.tzname]
    config = paths.config_file()
    return [package_id(), config, signature(config), folders_from_env(variables), zone]


def store_signature() -> Signature:
    history = paths.history_file()
    return signature(history) + signature(history + ".wal") + signature(paths.history_state())


def same_setup(taken: Fingerprint) -> bool:
    """Say whether the date, the settings and the environment still match. Cheap."""
    same_day = taken["starts"] <= time.time() < taken["ends"]
    return same_day and taken["setup"] == setup_signature(taken["variables"])


def is_current(taken: Fingerprint, listed: Listing | None = None) -> bool:
    """Say whether nothing has changed since. The logs are listed, unless that is given."""
    from delegation.agents.listing import Listing

    return (
        same_setup(taken)
        and taken["store"] == store_signature()
        and all(signature(path) == seen for path, seen in taken["newest"].items())
        and taken["logs"] == (listed or Listing(taken["roots"])).digest()
    )
