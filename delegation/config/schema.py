"""The settings' shape and their validation. Imported only when the file has changed."""

import tomllib
import zoneinfo
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails

from delegation import agents
from delegation.config.metrics import LANDED, METRICS
from delegation.errors import UsageError
from delegation.phrases import suggestion

_STRICT = ConfigDict(extra="forbid", strict=True)


def _known_zone(name: str) -> str:
    try:
        return name and zoneinfo.ZoneInfo(name).key
    except zoneinfo.ZoneInfoNotFoundError, ValueError, OSError:
        raise ValueError('use an IANA name such as "Asia/Tokyo"') from None


def _one_of(*known: str) -> AfterValidator:
    def check(name: str) -> str:
        if name not in known:
            raise ValueError(suggestion(name, list(known)))
        return name

    return AfterValidator(check)


Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[int, Field(ge=0)]
Dollars = Annotated[float, Field(ge=0, le=1e6)]
Name = Annotated[str, Field(min_length=1)]
MetricName = Annotated[str, _one_of(*METRICS)]
ReferenceName = Annotated[str, _one_of(*METRICS, LANDED)]


@with_config(_STRICT)
class RoleRule(TypedDict):
    role: Literal["supervisor", "delegate", "independent"]
    agent: NotRequired[Name]
    model: NotRequired[Name]
    subagent: NotRequired[bool]
    originator: NotRequired[Name]
    entrypoint: NotRequired[Name]


@with_config(_STRICT)
class CountSettings(TypedDict):
    exclude: list[Name]


@with_config(_STRICT)
class Price(TypedDict):
    """A model's prices, in dollars for each million tokens."""

    input: Dollars
    output: Dollars
    cache_read: NotRequired[Dollars]
    cache_write: NotRequired[Dollars]
    cache_write_1h: NotRequired[Dollars]


@with_config(_STRICT)
class GateSettings(TypedDict):
    metric: MetricName
    reference: list[ReferenceName]
    days: Annotated[int, Field(ge=1, le=3650)]
    scope: Literal["all", "project"]
    warn_below: Share
    block_below: Share
    min_lines: Amount
    small_lines: Amount
    max_denials: Amount
    delegate_command: Name


@with_config(_STRICT)
class TreeSettings(TypedDict):
    max_gb: Annotated[float, Field(ge=0)]
    days: Amount


@with_config(_STRICT)
class Settings(TypedDict):
    timezone: Annotated[str, AfterValidator(_known_zone)]
    logs: dict[str, list[Name]]
    count: CountSettings
    roles: list[RoleRule]
    prices: dict[str, Price]
    gate: GateSettings
    trees: TreeSettings


_SECTIONS: dict[str, type] = {
    "": Settings,
    "count": CountSettings,
    "gate": GateSettings,
    "roles": RoleRule,
    "prices": Price,
    "trees": TreeSettings,
}


def validate(path: str, content: bytes, defaults: Settings) -> Settings:
    """Lay the file over the defaults. Raises UsageError with the file, the key and the fix."""
    try:
        given = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; save it again as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        hint = "; put Windows paths in 'single quotes'" if b":\\" in content else ""
        raise UsageError(f"{path}: not valid TOML: {error}{hint}") from None
    merged: dict[str, Any] = {**defaults, **given}
    for section, fallback in defaults.items():
        if isinstance(fallback, dict) and isinstance(merged[section], dict):
            merged[section] = {**fallback, **merged[section]}
    try:
        settings = TypeAdapter(Settings).validate_python(merged)
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and is the more useful to name.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise UsageError(f"{path}: {_describe(first)}") from None
    named = {f"logs.{agent}": agent for agent in settings["logs"]}
    for number, rule in enumerate(settings["roles"], 1):
        if "agent" in rule:
            named[f"roles[{number}].agent"] = rule["agent"]
    for key, agent in named.items():
        if agent not in agents.NAMES:
            raise UsageError(
                f"{path}: {key}: unknown agent {agent!r}; {suggestion(agent, list(agents.NAMES))}"
            )
    gate = settings["gate"]
    if gate["block_below"] > gate["warn_below"]:
        if "block_below" in given["gate"]:
            raise UsageError(
                f"{path}: gate.block_below: must not be above gate.warn_below "
                f"({gate['warn_below']}); lower it, or raise the other"
            )
        gate["block_below"] = gate["warn_below"]
    return settings


def _describe(error: ErrorDetails) -> str:
    place = error["loc"]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place)[1:]
    if error["type"] == "missing":
        return f"{key}: missing; add it"
    if error["type"] == "extra_forbidden":
        name, section = str(place[-1]), str(place[0]) if place[1:] else ""
        if section == "prices" and name[:1].isdigit():
            return f'{key}: unknown key; put a name that has a dot in "quotes"'
        if name in GateSettings.__annotations__:
            return f"{key}: unknown key here; move it under [gate]"
        if name in Settings.__annotations__:
            return f"{key}: unknown key here; move it above the first [section]"
        return f"{key}: unknown key; {suggestion(name, list(_SECTIONS[section].__annotations__))}"
    fix = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if key.endswith("_below"):
        fix = "write a share from 0 to 1, such as 0.5 for 50%"
    return f"{key}: {error['input']!r} is not allowed; {fix}"
