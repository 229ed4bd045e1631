"""What a token costs: from the user's prices, or else from genai-prices."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from .._errors import OptionError
from .._model.block import Floats
from .catalogue import is_free, listed, plain_name

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

Prices = Mapping[str, Mapping[str, float]]

_PER = 1_000_000
_MINUTE_MS, _DAY_MS = 60_000, 86_400_000
# Anthropic's factor on tokens for inference that stays in one region. genai-prices does not list it.
_REGION_FACTORS: dict[str | None, float] = {"us": 1.1}
_PREMIUMS = ("fast", "priority", "ultrafast")


class Tariff(Struct, frozen=True, cache_hash=True):
    """All that chooses a request's rates, apart from its time and its size."""

    provider: str | None
    model: str | None
    speed: str | None = None
    service_tier: str | None = None
    region: str | None = None

    @property
    def is_premium(self) -> bool:
        return self.speed in _PREMIUMS or self.service_tier in _PREMIUMS


class Rates(NamedTuple):
    """The columns of a table of rates, in dollars per token, per call for `request`, or per search."""

    input: int = 0
    cache_read: int = 1
    cache_write: int = 2
    cache_write_1h: int = 3
    output: int = 4
    reasoning: int = 5
    request: int = 6
    web_search: int = 7


RATE = Rates()
# A rate that is not given is that of the tokens which it is a part of.
_PART_OF = {
    "cache_read": "input",
    "cache_write": "input",
    "cache_write_1h": "cache_write",
    "reasoning": "output",
}
_GIVEN = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


def checked_prices(prices: Prices | None) -> dict[str, Floats]:
    """One row of rates for each model, by its name in lower case."""
    if prices is None:
        return {}
    if not isinstance(prices, Mapping) or not all(map(_is_price, prices.items())):
        raise OptionError(
            "prices must give dollars per million tokens for each model, such as "
            "{'my-model': {'input': 3, 'output': 15}}. "
            "cache_read, cache_write and cache_write_1h are optional."
        )
    return {model.lower(): _table(rates, 1)[0] for model, rates in prices.items()}


def given_rates(given: Mapping[str, Floats], model: str) -> Floats | None:
    return given.get(model.lower(), given.get(plain_name(model)))


def as_sold(tariff: Tariff) -> Tariff:
    """OpenCode names a fast mode as if it were a model. Some models are really so named."""
    model, is_fast, rest = plain_name(tariff.model or "").rpartition("-fast")
    if not is_fast or rest or (base := listed(tariff.provider, model)) is None:
        return tariff
    own = listed(tariff.provider, tariff.model or "")
    if own and own[1] is not base[1]:
        return tariff
    terms = {"speed": "fast"} if "claude" in model else {"service_tier": "priority"}
    return replace(tariff, model=model, **terms)


def catalogue_rates(tariff: Tariff, times: Floats, input_tokens: Floats) -> Floats | None:
    """A row of rates for each request, at its time and in its tier. None for a model that is not listed."""
    if is_free(tariff.model or ""):
        return np.zeros((len(times), len(RATE)))
    if not tariff.model or (found := listed(tariff.provider, tariff.model)) is None:
        return None
    seller, info = found
    # A reseller's entry may be the maker's, whose speeds and tiers it does not sell.
    context = _context(tariff, info) if info.price_variants and any(info is m for m in seller.models) else {}
    moments = np.where(np.isnan(times), datetime.now(UTC).timestamp() * 1000, times)
    step = _band_step(info)
    steps, step_of = np.unique(moments // step, return_inverse=True)
    bands = [info.get_prices(datetime.fromtimestamp(at * step / 1000, UTC), context) for at in steps.tolist()]
    # A variant is a new object each time, made of the same prices.
    marks = [hash(tuple(map(id, vars(band).values()))) for band in bands]
    band_of, rates = np.array(marks)[step_of], np.empty((len(times), len(RATE)))
    for mark, band in dict(zip(marks, bands, strict=True)).items():
        if band.input_mtok is None and any(price is not None for price in vars(band).values()):
            # It is billed by the hour or the page.
            return None
        rows = band_of == mark
        rates[rows] = _band_rates(band, input_tokens[rows])
    rates[:, : RATE.request] *= _REGION_FACTORS.get(tariff.region, 1)
    return rates


def _context(tariff: Tariff, info: "ModelInfo") -> dict[str, str]:
    """In the list's words, and only what this model has a price for."""
    tier = tariff.service_tier
    asked = {"speed": tariff.speed, "service_tier": tier, "processing": tier}
    offered = (pair for variant in info.price_variants or () for pair in variant.when.items())
    return {name: value for name, value in offered if asked.get(name) == value}


def _band_step(info: "ModelInfo") -> int:
    """Prices change at midnight UTC, unless they go by the time of day."""
    dated: list[Any] = [*(info.prices if isinstance(info.prices, list) else ()), *(info.price_variants or ())]
    is_daily = all(each.constraint is None or hasattr(each.constraint, "start_date") for each in dated)
    return _DAY_MS if is_daily else _MINUTE_MS


def _band_rates(band: "ModelPrice", input_tokens: Floats) -> Floats:
    tokens = {name: getattr(band, f"{name}_mtok") for name in _GIVEN}
    fees = {"request": band.requests_kcount, "web_search": band.web_searches_kcount}
    per_million = {
        name: _in_tier(price, input_tokens) * (1000 if name in fees else 1)
        for name, price in (tokens | fees | {"reasoning": band.output_reasoning_mtok}).items()
        if price is not None
    }
    return _table(per_million, len(input_tokens))


def _in_tier(price: Any, input_tokens: Floats) -> Floats:
    rates = np.full(len(input_tokens), float(getattr(price, "base", price)))
    for tier in getattr(price, "tiers", ()):
        rates[input_tokens > tier.start] = float(tier.price)
    return rates


def _table(per_million: Mapping[str, float | Floats], rows: int) -> Floats:
    table = np.zeros((rows, len(RATE)))
    for column, name in enumerate(RATE._fields):
        while name not in per_million and name in _PART_OF:
            name = _PART_OF[name]
        table[:, column] = per_million.get(name, 0)
    return table / _PER


def _is_price(entry: tuple[object, object]) -> bool:
    model, rates = entry
    return (
        isinstance(model, str)
        and isinstance(rates, Mapping)
        and {"input", "output"} <= rates.keys() <= set(_GIVEN)
        and all(isinstance(rate, Real) and 0 <= float(rate) < math.inf for rate in rates.values())
    )
