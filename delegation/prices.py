"""What a model's tokens cost at API prices, from the table in genai-prices or the settings.

That library takes as long to import as a report takes, so what it says is cached. It would fetch
prices only if asked to, and is never asked.
"""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from fnmatch import fnmatchcase
from importlib.machinery import PathFinder
from itertools import pairwise, product
from typing import TYPE_CHECKING, NamedTuple

from delegation.cache import fingerprint
from delegation.config import paths
from delegation.system import files

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

    from delegation.config.schema import Price

_ENDLESS = 1 << 62
_DAY_MINUTES = 1440
_SPEEDS = ("", "fast")
_BEDROCK = r"(?:^|/)((?:[\w-]+\.)?anthropic\.claude.*)"


class Tariff(NamedTuple):
    """A model's prices at some time, in millionths of a dollar for each token or search."""

    speed: str
    # It holds from each of these up to the next: milliseconds, minutes of the day in UTC, and
    # the size of the prompt.
    starts: int
    ends: int
    opens: int
    closes: int
    smallest: int
    too_large: int
    input: float
    cache_read: float
    cache_write: float
    long_cache_write: float
    output: float
    searches: float


def preload_unless_cached() -> None:
    """Load the price table unless it is cached, at a moment when we would only wait."""
    if not files.signature(paths.cache("tariffs")):
        _find("")


def tariffs(
    models: Sequence[str], own: Mapping[str, Price]
) -> tuple[dict[str, list[Tariff]], bool]:
    """Return each model's tariffs, if it has any, and whether the price table is a new one."""
    library = PathFinder.find_spec("genai_prices", sys.path)
    source = [fingerprint.package_id(), files.signature(library.origin or "") if library else ()]
    cached_source, known = files.read_cached(paths.cache("tariffs")) or (None, {})
    known = known if cached_source == source else {}
    found = {model: _of_settings(model, own) for model in models}
    if missing := [model for model in models if not found[model] and model not in known]:
        known |= {model: list(map(tuple, _of_table(model))) for model in missing}
        files.write_cached(paths.cache("tariffs"), (source, known))
    listed = {model: found[model] or list(map(Tariff._make, known[model])) for model in models}
    return listed, bool(missing) and cached_source != source


def _of_settings(model: str, own: Mapping[str, Price]) -> list[Tariff]:
    fitting = (
        own[name] for name in own if name == model or fnmatchcase(model.lower(), name.lower())
    )
    if not (price := next(fitting, None)):
        return []
    written = price.get("cache_write", price["input"])
    read, long = price.get("cache_read", price["input"]), price.get("cache_write_1h", written)
    always = (0, _ENDLESS, 0, _DAY_MINUTES, 0, _ENDLESS)
    return [
        Tariff(s, *always, price["input"], read, written, long, price["output"], 0) for s in _SPEEDS
    ]


def _find(model: str) -> ModelInfo | None:
    from genai_prices.data_snapshot import get_snapshot

    vendor, _, name = model.removesuffix("[1m]").rpartition("/")
    tries: list[tuple[str | None, str]] = [(None, name)]
    if bedrock := re.search(_BEDROCK, name):
        plain = re.sub(r"-v\d+(:\d+)?$", "", name.partition("anthropic.")[2])
        tries = [("aws", bedrock[1]), ("aws", f"{bedrock[1]}:0"), (None, plain)]
    elif "@" in name:
        tries = [("google", name), (None, name.replace("@", "-")), (None, name.partition("@")[0])]
    elif vendor:
        tries.append(("openrouter", model))
    for provider, reference in tries:
        with suppress(LookupError):
            return get_snapshot().find_provider_model(reference, None, provider, None)[1]
    return None


def _of_table(model: str) -> Iterator[Tariff]:
    """Yield a model's tariffs, asking the library once for each stretch with one answer."""
    if not (found := model and _find(model)):
        return
    conditions = (
        *(found.prices if isinstance(found.prices, list) else ()),
        *(found.price_variants or ()),
    )
    limits = [value for c in conditions if c.constraint for value in vars(c.constraint).values()]
    minutes = {0, _DAY_MINUTES, *(t.hour * 60 + t.minute for t in limits if isinstance(t, time))}
    days = (datetime.combine(day, time(), UTC) for day in limits if not isinstance(day, time))
    starts = {0, _ENDLESS, *(int(day.timestamp()) * 1000 for day in days)}
    for speed, period, hours in product(
        _SPEEDS, pairwise(sorted(starts)), pairwise(sorted(minutes))
    ):
        moment = datetime.fromtimestamp(period[0] / 1000, UTC) + timedelta(minutes=hours[0])
        price = found.get_prices(moment, {"speed": speed} if speed else None)
        tiers = (tier for value in vars(price).values() for tier in getattr(value, "tiers", ()))
        for sizes in pairwise(sorted({0, _ENDLESS, *(tier.start + 1 for tier in tiers)})):
            if price.input_mtok is not None:
                yield Tariff(speed, *period, *hours, *sizes, *_rates(price, sizes[0]))


def _rates(price: ModelPrice, size: int) -> tuple[float, float, float, float, float, float]:
    from genai_prices.types import calc_unit_price

    def rate(name: str, otherwise: float = 0) -> float:
        given = getattr(price, name)
        return otherwise if given is None else float(calc_unit_price(given, 1, size, 1))

    fresh = rate("input_mtok")
    read, written = rate("cache_read_mtok", fresh), rate("cache_write_mtok", fresh)
    long, search = rate("cache_write_1h_mtok", written), 1000 * rate("web_searches_kcount")
    return fresh, read, written, long, rate("output_mtok"), search
