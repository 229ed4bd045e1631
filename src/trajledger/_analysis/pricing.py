"""Prices requests. Rates are looked up once for each model, and the rest is arithmetic on columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import astuple
from numpy.typing import NDArray

from .._model.block import Floats, floats
from .._model.entities import TOKEN_FIELDS, Request
from .._model.text import preview
from .rates import RATE, Prices, catalogue_rates, checked_prices

PARTS = ("fresh_input_usd", "cache_read_usd", "cache_write_usd", "output_usd")
_COUNTS = (*TOKEN_FIELDS, "cache_write_1h_tokens")


def bills_of(requests: Sequence[Request]) -> pd.DataFrame:
    """All that pricing needs, as plain columns: a row for each request, and then one for each `Charge`.

    `request` is the place in `requests`. A request's own row leaves out what its charges hold.
    """
    charges = [(place, charge) for place, request in enumerate(requests) for charge in request.charges]
    places = np.array([*range(len(requests)), *(place for place, _ in charges)], dtype=np.int64)
    rows = [(*astuple(request.usage), request.cache_write_1h_tokens) for request in requests]
    rows += [(*astuple(charge.usage), None) for _, charge in charges]
    counts = np.array(rows, dtype=np.float64).reshape(-1, len(_COUNTS))
    np.subtract.at(counts, places[len(requests) :], np.nan_to_num(counts[len(requests) :]))
    models = [*(r.model for r in requests), *(charge.model or requests[at].model for at, charge in charges)]
    return pd.DataFrame(
        {
            "request": places,
            "provider": np.array([request.provider or "" for request in requests], dtype=object)[places],
            "model": np.array([model or "" for model in models], dtype=object),
            "time": floats(r.end if r.start is None else r.start for r in requests)[places],
            "recorded": floats(request.recorded_cost_usd for request in requests)[places],
            "is_lower_bound": np.array([r.output_is_lower_bound for r in requests], dtype=np.bool_)[places],
            **dict(zip(_COUNTS, np.maximum(counts, 0).T, strict=True)),
        }
    )


@dataclass(frozen=True)
class Priced:
    """A value for each request. NaN and None are unknown."""

    cost: Floats
    # A column for each of PARTS.
    parts: Floats
    source: NDArray[Any]
    note: NDArray[Any]
    # Dollars for a token that was read from the cache, and on average for one that was not.
    read_rate: Floats
    unread_rate: Floats
    # Models that were used, and have neither a price nor a recorded cost.
    unpriced_models: tuple[str, ...]


def priced(bills: pd.DataFrame, prices: Prices | None = None) -> Priced:
    """`bills` has each request's own row first, in order."""
    places = bills["request"].to_numpy()
    count = int(places.max(initial=-1)) + 1
    rates, is_given = _rates(bills, checked_prices(prices))
    prompt, read, write, output, reasoning, long = (np.nan_to_num(bills[name].to_numpy()) for name in _COUNTS)
    fresh, long, reasoning = (
        np.maximum(prompt - read - write, 0),
        np.minimum(long, write),
        np.minimum(reasoning, output),
    )
    amounts = np.column_stack(
        [
            fresh * rates[:, RATE.input] + rates[:, RATE.request],
            read * rates[:, RATE.cache_read],
            (write - long) * rates[:, RATE.cache_write] + long * rates[:, RATE.cache_write_1h],
            (output - reasoning) * rates[:, RATE.output] + reasoning * rates[:, RATE.reasoning],
        ]
    )
    parts = np.zeros((count, len(PARTS)))
    np.add.at(parts, places, amounts)
    own = bills.iloc[:count]
    lacks_input, lacks_output = (own[name].isna().to_numpy() for name in ("input_tokens", "output_tokens"))
    has_no_usage = lacks_input & lacks_output
    parts[has_no_usage] = np.nan
    cost, recorded = parts.sum(axis=1), own["recorded"].to_numpy()
    is_recorded = ~np.isnan(recorded) & ~(is_given[:count] & ~np.isnan(cost))
    # A recorded cost is split as the listed prices would split it, which takes both counts.
    can_split = is_recorded & (cost > 0) & ~lacks_input & ~lacks_output
    scale = np.divide(recorded, cost, out=np.where(is_recorded, np.nan, 1), where=can_split)
    cost = np.where(is_recorded, recorded, cost)
    parts *= scale[:, None]
    parts[np.column_stack([lacks_input] * 3 + [lacks_output]) & (parts == 0)] = np.nan

    source, note = np.full(count, None, dtype=object), np.full(count, None, dtype=object)
    source[~np.isnan(cost)] = "genai-prices"
    source[~np.isnan(cost) & is_given[:count]] = "prices"
    source[is_recorded] = "recorded"
    note[own["is_lower_bound"].to_numpy()] = "at least: the output count is a lower bound"
    note[lacks_input] = "at least: input tokens were not recorded"
    note[lacks_output] = "at least: output tokens were not recorded"
    note[has_no_usage] = "no usage was recorded"
    unpriced = bills[np.isnan(rates[:, 0]) & (np.isnan(cost) & ~has_no_usage)[places]]
    for model, rows in unpriced.groupby("model")["request"]:
        note[rows.to_numpy()] = (
            f"no price for model {preview(str(model))}" if model else "no model was recorded"
        )
    note[is_recorded] = None

    unread = (fresh + write)[:count]
    paid = (amounts[:, 0] - rates[:, RATE.request] + amounts[:, 2])[:count]
    unread_rate = np.divide(paid, unread, out=rates[:count, RATE.input].copy(), where=unread > 0)
    models = tuple(filter(None, unpriced["model"].unique()))
    return Priced(
        cost, parts, source, note, rates[:count, RATE.cache_read] * scale, unread_rate * scale, models
    )


def _rates(bills: pd.DataFrame, given: dict[str, Floats]) -> tuple[Floats, NDArray[np.bool_]]:
    rates, is_given = np.full((len(bills), len(RATE)), np.nan), np.zeros(len(bills), dtype=np.bool_)
    times, prompts = bills["time"].to_numpy(), bills["input_tokens"].to_numpy()
    groups: dict[Any, Any] = bills.groupby(["provider", "model"]).indices
    for (provider, model), rows in groups.items():
        if model.lower() in given:
            rates[rows], is_given[rows] = given[model.lower()], True
        elif model and (listed := catalogue_rates(provider, model, times[rows], prompts[rows])) is not None:
            rates[rows] = listed
    return rates, is_given
