"""The settings in force."""

from __future__ import annotations

import os

from delegation import __version__
from delegation.config import paths
from delegation.counting import COUNTING_VERSION
from delegation.counting.exclusions import Exclusions
from delegation.errors import UsageError
from delegation.hook import quickjson
from delegation.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from delegation.config.schema import Settings

DEFAULTS: Settings = {
    "timezone": "",
    "logs": {},
    "count": {"exclude": []},
    "roles": [],
    "gate": {
        "metric": "lines",
        "reference": [],
        "days": 7,
        "scope": "all",
        "warn_below": 0.5,
        "block_below": 0.25,
        "min_lines": 200,
        "small_lines": 20,
        "max_denials": 3,
        "delegate_command": "delegation run -- codex exec -s workspace-write",
    },
}


def load(agents: Collection[str]) -> Settings:
    """Read the settings file, which is validated only when its content is new."""
    path = paths.config_file()
    try:
        content = files.read(path)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from None
    if not content:
        return DEFAULTS
    source = [__version__, content.hex()]
    cached = files.read_cached_json("settings")
    settings: Settings
    if cached and cached["source"] == source:
        settings = cached["settings"]
    else:
        from delegation.config.schema import validate

        settings = validate(path, content, DEFAULTS, agents)
        files.write_cache("settings", quickjson.dumps({"source": source, "settings": settings}))
    return settings


def exclusions(settings: Settings) -> Exclusions:
    patterns = [os.path.expanduser(pattern) for pattern in settings["count"]["exclude"]]
    return Exclusions(patterns, os.environ.get("TMPDIR", ""))


def definition(settings: Settings) -> dict[str, object]:
    """All that decides what the number means, as opposed to how it is judged."""
    return {
        "counting version": COUNTING_VERSION,
        "metric": settings["gate"]["metric"],
        "roles": settings["roles"],
        "exclusions": sorted(set(settings["count"]["exclude"])),
    }
