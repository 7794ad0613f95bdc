"""Where our own files are.

A test holds these to platformdirs, whose import would cost more than a whole hook call.
"""

import os
import sys

from delegation.system.files import folder_from_env

# At a repository's root.
CARD = "scorecard.toml"
# A pattern for the name of a set of trees, and the file in it that names the run whose work it has.
TREE_SET, UNSAVED = "[0-9a-f]" * 12 + "-[0-9]*", "unsaved"

_XDG_DEFAULTS = {"CONFIG": "~/.config", "DATA": "~/.local/share", "CACHE": "~/.cache"}


def _folder(kind: str) -> str:
    if home := folder_from_env("DELEGATION_HOME"):
        return home if kind == "CONFIG" else os.path.join(home, kind.lower())
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~\\AppData\\Local")
        return os.path.join(base, "delegation", kind.lower())
    default = _XDG_DEFAULTS[kind]
    if sys.platform == "darwin":
        default = "~/Library/Caches" if kind == "CACHE" else "~/Library/Application Support"
    base = os.environ.get(f"XDG_{kind}_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "delegation")


def config_file() -> str:
    return os.path.join(_folder("CONFIG"), "config.toml")


def data(*names: str) -> str:
    return os.path.join(_folder("DATA"), *names)


def cache(*names: str) -> str:
    return os.path.join(_folder("CACHE"), *names)


def history_file() -> str:
    return data("history.duckdb")


def history_state() -> str:
    return data("history.state")


def watcher_log() -> str:
    return data("watcher.log")


def watcher_lock() -> str:
    return data("watcher.lock")


def held_out() -> str:
    return data("held-out")


def trees(*names: str) -> str:
    """Return the folder of the trees that are in use, or that hold unsaved work."""
    # Many build tools fail on the space in "Application Support".
    if _folder("DATA") == os.path.expanduser("~/Library/Application Support/delegation"):
        return os.path.join(os.path.expanduser(_XDG_DEFAULTS["DATA"]), "delegation/trees", *names)
    return data("trees", *names)


def idle_trees() -> list[str]:
    """Return the folders of idle trees. The second serves where the cache is on another disk."""
    return [cache("trees"), trees("idle")]
