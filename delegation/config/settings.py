"""The settings in force."""

import os

from delegation import __version__
from delegation.config import paths
from delegation.counting.exclusions import Exclusions
from delegation.errors import UsageError
from delegation.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.config import schema

# An alias is not evaluated, so that naming the type does not import pydantic.
type Settings = schema.Settings

DEFAULTS: Settings = {
    "timezone": "",
    "logs": {},
    "count": {"exclude": []},
    "roles": [],
    "prices": {},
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
    "trees": {"max_gb": 10, "days": 14},
}


def load() -> Settings:
    """Read the settings file, which is validated only when its content is new."""
    path = paths.config_file()
    try:
        content = files.read(path)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from None
    if not content:
        return DEFAULTS
    source = (__version__, DEFAULTS, content)
    settings: Settings
    cached_source, settings = files.read_cached(paths.cache("settings")) or (None, DEFAULTS)
    if cached_source != source:
        from delegation.config.schema import validate

        settings = validate(path, content, DEFAULTS)
        files.write_cached(paths.cache("settings"), (source, settings))
    return settings


def exclusions(settings: Settings) -> Exclusions:
    patterns = [os.path.expanduser(pattern) for pattern in settings["count"]["exclude"]]
    return Exclusions(patterns, os.environ.get("TMPDIR", ""))
