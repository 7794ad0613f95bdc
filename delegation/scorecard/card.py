"""`scorecard.toml`. A mistake in it is named with its item, its key and the fix."""

import math
import posixpath
import re
import tomllib
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from delegation import runners
from delegation.config import paths
from delegation.durations import to_seconds
from delegation.errors import UsageError
from delegation.phrases import suggestion
from delegation.pictures.records import MEASURES, Limits

NAME = paths.CARD

Text = Annotated[str, Meta(min_length=1)]

ID = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


class Item(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="kind"):
    id: str
    why: str = ""
    run: str = ""
    # Seconds, or a duration such as "5m".
    timeout: float | str = 600.0

    def __post_init__(self) -> None:
        if not 0 < self.seconds < math.inf:
            raise ValueError('timeout: give seconds above 0, or a duration such as "1h30m"')

    @property
    def seconds(self) -> float:
        """Return the time limit, or 0 if it cannot be read."""
        for read in (float, to_seconds):
            with suppress(ValueError):
                return read(str(self.timeout))
        return 0

    @property
    def times(self) -> int:
        """Return how often it is measured on each side."""
        return 1

    @property
    def slack(self) -> float | None:
        """Return the change that still counts as none, if a lower value is better."""
        return None

    def guarded_paths(self) -> list[str]:
        """Return patterns for the files that are part of the card."""
        return []


class CommandItem(Item, kw_only=True, tag="command"):
    run: Text
    # A file, a folder or a pattern; or else the runner whose own output has the results.
    junit: str = ""
    runner: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.runner and self.runner not in runners.READERS:
            known = ", ".join(runners.READERS)
            raise ValueError(f"runner: use one of {known}; for any other, give junit")
        if self.runner and self.junit:
            raise ValueError("runner: give either this or junit")


class BoundedItem(Item, kw_only=True):
    """One whose value is held to a limit."""

    min: float | None = None
    max: float | None = None
    repeat: Annotated[int, Meta(ge=1, le=1000)] = 1
    noise: Annotated[float, Meta(ge=0)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min is None and self.max is None:
            raise ValueError("max: missing; give max, min or both")
        for key in ("min", "max", "noise"):
            if not math.isfinite(getattr(self, key) or 0):
                raise ValueError(f"{key}: give a finite number")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min: is above max; swap them")

    @property
    def times(self) -> int:
        return self.repeat


class NumberItem(BoundedItem, kw_only=True, tag="number"):
    run: Text
    key: str = ""


class DesignItem(Item, kw_only=True, tag="design"):
    reference: Text
    candidate: Text
    max_changed: Annotated[float, Meta(ge=0, le=1)] = Limits().max_changed
    min_ssim: Annotated[float, Meta(ge=-1, le=1)] = Limits().min_ssim
    max_stray: Annotated[int, Meta(ge=0)] = Limits().max_stray

    def __post_init__(self) -> None:
        super().__post_init__()
        reference, candidate = (
            posixpath.normpath(p) + "/" for p in (self.reference, self.candidate)
        )
        if reference.startswith(("/", "../", "./", "$")):
            raise ValueError("reference: give a file or folder inside the repository")
        if reference.startswith(candidate) or candidate.startswith((reference, "./")):
            raise ValueError(
                "candidate: it overlaps the reference; keep the shots in another folder"
            )

    @property
    def slack(self) -> float:
        return 0.001

    def guarded_paths(self) -> list[str]:
        return ["/" + posixpath.normpath(self.reference)]


class VisualObjectItem(BoundedItem, kw_only=True, tag="object"):
    on: Text
    off: Text
    measure: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.measure not in MEASURES:
            raise ValueError(
                f"measure: {self.measure!r} is unknown; {suggestion(self.measure, [*MEASURES])}"
            )


class PredictionItem(Item, kw_only=True, tag="estimate"):
    answer: Text
    held_out: str
    reference: dict[str, float] = {}
    bounds: tuple[float, float] | None = None
    baselines: dict[str, dict[str, float]] = {}
    median: Annotated[float, Meta(ge=0)] = 0.15
    worst: Annotated[float, Meta(ge=0)] = 0.35
    spearman: Annotated[float, Meta(ge=-1, le=1)] = 0.9

    def __post_init__(self) -> None:
        super().__post_init__()
        if not ID.fullmatch(self.held_out):
            raise ValueError("held_out: give the name from `delegation score hold NAME FILE`")
        if self.reference and not (self.inputs and "value" in self.reference):
            raise ValueError("reference: give each input, and the value there as `value`")
        if not all(number and math.isfinite(number) for number in self.reference.values()):
            raise ValueError("reference: give finite numbers other than 0")
        if self.bounds and not -math.inf < self.bounds[0] <= self.bounds[1] < math.inf:
            raise ValueError("bounds: give the lowest number, and then the highest")
        for name, exponents in self.baselines.items():
            if not self.inputs or exponents.keys() != set(self.inputs):
                raise ValueError(f"baselines: {name}: give an exponent for each input of reference")

    @property
    def inputs(self) -> list[str]:
        return [name for name in self.reference if name != "value"]

    @property
    def slack(self) -> float:
        return 1e-12


KINDS: dict[str, type[Item]] = {
    str(kind.__struct_config__.tag): kind
    for kind in (CommandItem, NumberItem, DesignItem, VisualObjectItem, PredictionItem)
}


class _Top(Struct, forbid_unknown_fields=True):
    setup: str = ""
    copy: list[Text] = []
    protect: list[Text] = []
    item: list[dict[str, object]] = []


class Card(Struct):
    items: list[Item] = []
    setup: str = ""
    copy: list[str] = []
    protect: list[str] = []


def parse(content: bytes) -> Card:
    try:
        given = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError(f"{NAME}: not UTF-8 text; save it again as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{NAME}: not valid TOML: {error}") from None
    if isinstance(given.get("item"), dict):
        raise UsageError(f"{NAME}: item: begin each with [[item]], in double brackets")
    top = _convert(given, _Top, NAME)
    if not top.item:
        raise UsageError(f"{NAME}: it has no [[item]]; add one with an id and a run")
    for key, patterns in (("copy", top.copy), ("protect", top.protect)):
        for pattern in patterns:
            if ".." in posixpath.normpath(pattern).split("/") or (
                key == "copy" and pattern[0] == "/"
            ):
                raise UsageError(f"{NAME}: {key}: {pattern!r} must be a path inside the repository")
    items = [_item(number, fields) for number, fields in enumerate(top.item, 1)]
    ids = [item.id.lower() for item in items]
    if twice := next((item.id for item in items if ids.count(item.id.lower()) > 1), ""):
        raise UsageError(f"{NAME}: item {twice!r}: id: is used twice; rename one")
    return Card(items, top.setup, top.copy, top.protect)


def _item(number: int, fields: dict[str, object]) -> Item:
    name, kind = fields.get("id"), str(fields.get("kind", "command"))
    where = f"{NAME}: item {name!r}" if name else f"{NAME}: item {number}"
    if kind not in KINDS:
        raise UsageError(f"{where}: kind: {kind!r} is unknown; {suggestion(kind, list(KINDS))}")
    item = _convert(fields, KINDS[kind], where)
    if not ID.fullmatch(item.id):
        raise UsageError(f"{where}: id: use up to 64 letters, digits, dots, dashes and underscores")
    return item


def _convert[Part: Struct](fields: dict[str, object], part: type[Part], where: str) -> Part:
    known = list(part.__struct_fields__)
    for key in fields:
        if key not in known and not (key == "kind" and part is not _Top):
            raise UsageError(
                f"{where}: {key}: unknown key; {_home_of(key) or suggestion(key, known)}"
            )
    try:
        return msgspec.convert(fields, part)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).partition(" - at `$.")
        if missing := re.fullmatch(r"Object missing required field `(\w+)`", problem):
            raise UsageError(
                f"{where}: {key.replace('`', '.')}{missing[1]}: missing; add it"
            ) from None
        for python, plain in (
            ("`str`", "text"),
            ("`float`", "a number"),
            ("`int`", "a whole number"),
        ):
            problem = problem.replace(" | null", "").replace(python, plain)
        key = f"{key.rstrip('`')}: " if key else ""
        raise UsageError(
            f"{where}: {key}{problem[0].lower()}{problem[1:].replace('`', '')}"
        ) from None


def _home_of(key: str) -> str:
    if key in _Top.__struct_fields__:
        return "move it above the first [[item]]"
    kinds = [name for name, kind in KINDS.items() if key in kind.__struct_fields__]
    return f'it belongs in an [[item]] with kind = "{kinds[0]}"' if kinds else ""
