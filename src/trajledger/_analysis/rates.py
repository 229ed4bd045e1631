"""What a token costs: from the user's prices, or else from genai-prices."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._errors import OptionError
from .._model.block import Floats

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

Prices = Mapping[str, Mapping[str, float]]

_PER = 1_000_000
_MINUTE_MS = 60_000
# These run a model on the user's own machine, so its maker's price says nothing.
_LOCAL = re.compile(r"(ollama|lm.?studio|llama.?cpp)", re.IGNORECASE)


class Rates(NamedTuple):
    """The columns of a table of rates, in dollars per token, or per call for `request`."""

    input: int = 0
    cache_read: int = 1
    cache_write: int = 2
    cache_write_1h: int = 3
    output: int = 4
    reasoning: int = 5
    request: int = 6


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


def catalogue_rates(provider: str | None, model: str, times: Floats, input_tokens: Floats) -> Floats | None:
    """A row of rates for each request, at its time and in its tier. None for a model that is not listed."""
    if (info := _listed(provider, model)) is None:
        return None
    now = datetime.now(UTC).timestamp() * 1000
    # Bands begin on whole minutes, and most models have none.
    moments = np.where(np.isnan(times), now, times) if isinstance(info.prices, list) else np.zeros(len(times))
    minutes, minute_of = np.unique(moments // _MINUTE_MS, return_inverse=True)
    bands = [info.get_prices(datetime.fromtimestamp(minute * 60, UTC)) for minute in minutes.tolist()]
    band_of, rates = np.array([id(band) for band in bands])[minute_of], np.empty((len(times), len(RATE)))
    for band in {id(band): band for band in bands}.values():
        if band.input_mtok is None and any(price is not None for price in vars(band).values()):
            # It is billed by the hour or the page.
            return None
        rows = band_of == id(band)
        rates[rows] = _band_rates(band, input_tokens[rows])
    return rates


def _band_rates(band: "ModelPrice", input_tokens: Floats) -> Floats:
    prices = {name: getattr(band, f"{name}_mtok") for name in _GIVEN}
    prices |= {"reasoning": band.output_reasoning_mtok, "request": band.requests_kcount}
    per_million = {name: _in_tier(price, input_tokens) for name, price in prices.items() if price is not None}
    if "request" in per_million:
        per_million["request"] *= 1000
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


def _listed(provider: str | None, model: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot  # Slow to import.

    if _LOCAL.match(provider or "") or _LOCAL.match(model):
        return None
    for seller, name in _spellings(provider, model):
        with suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, seller, None)[1]
    return None


def _spellings(provider: str | None, model: str) -> Iterator[tuple[str | None, str]]:
    """A gateway that is not listed is taken to charge what the model's maker does."""
    if provider:
        yield provider, model
    while "/" in model:
        seller, _, model = model.partition("/")
        yield seller, model
    yield None, model
    # Bedrock's names, such as us.anthropic.claude-…
    if "anthropic." in model:
        yield "aws", model


def _is_price(entry: tuple[object, object]) -> bool:
    model, rates = entry
    return (
        isinstance(model, str)
        and isinstance(rates, Mapping)
        and {"input", "output"} <= rates.keys() <= set(_GIVEN)
        and all(isinstance(rate, Real) and 0 <= float(rate) < math.inf for rate in rates.values())
    )
