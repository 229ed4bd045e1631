"""Prices requests. Rates are looked up once for each model, and the rest is arithmetic on columns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from .._model.block import Floats, Ints, Mask, floats
from .._model.entities import TOKEN_FIELDS, Request
from .._model.text import preview
from .rates import RATE, Prices, Tariff, as_sold, catalogue_rates, checked_prices, given_rates

PARTS = ("fresh_input_usd", "cache_read_usd", "cache_write_usd", "output_usd", "web_search_usd")
_COUNTS = (*TOKEN_FIELDS, "cache_write_1h_tokens", "web_searches")
# A DataFrame would take longer to make than a small session takes to price.
Bills = dict[str, NDArray[Any]]
# Requests share a few.
_tariff = lru_cache(maxsize=1024)(Tariff)


def bills_of(requests: Sequence[Request]) -> Bills:
    """All that pricing needs, as plain columns: a row for each request, and then one for each `Charge`.

    `request` is the place in `requests`. A request's own row leaves out what its charges hold.
    """
    charges = [(place, charge) for place, request in enumerate(requests) for charge in request.charges]
    places = np.array([*range(len(requests)), *(place for place, _ in charges)], dtype=np.int64)
    usages = [request.usage for request in requests] + [charge.usage for _, charge in charges]
    counts = np.full((len(_COUNTS), len(places)), np.nan)
    for column, name in zip(counts, _COUNTS, strict=True):
        rows = usages if name in TOKEN_FIELDS else requests
        column[: len(rows)] = np.fromiter(map(attrgetter(name), rows), np.float64, len(rows))
    np.subtract.at(counts.T, places[len(requests) :], np.nan_to_num(counts.T[len(requests) :]))
    tariffs = [_tariff(r.provider, r.model, r.speed, r.service_tier, r.region) for r in requests]
    # A request's speed is that of its own model.
    tariffs += [
        tariffs[at]
        if charge.model in (None, requests[at].model)
        else replace(tariffs[at], model=charge.model, speed=None)
        for at, charge in charges
    ]
    uncounted = [r.uncounted_output if r.output_is_lower_bound else 0 for r in requests]
    return {
        "request": places,
        "tariff": np.fromiter(tariffs, object, len(tariffs)),
        "calls": np.maximum(floats([r.summed_calls for r in requests]), 1)[places],
        "time": floats([r.end if r.start is None else r.start for r in requests])[places],
        "recorded": floats([r.recorded_cost_usd for r in requests])[places],
        "is_lower_bound": np.array([r.output_is_lower_bound for r in requests], dtype=np.bool_)[places],
        "is_done": np.array([r.status == "ok" for r in requests], dtype=np.bool_)[places],
        "uncounted": floats(uncounted + [0] * len(charges)),
        **dict(zip(_COUNTS, np.maximum(counts, 0), strict=True)),
    }


@dataclass(frozen=True)
class Priced:
    """A value for each request. NaN and None are unknown."""

    cost: Floats
    # `cost`, and the output that a count from mid-reply is thought to lack.
    estimate: Floats
    # A column for each of PARTS.
    parts: Floats
    source: NDArray[Any]
    note: NDArray[Any]
    # Dollars for a token that was read from the cache, and on average for one that was not.
    read_rate: Floats
    unread_rate: Floats
    # Models that were used, and have neither a price nor a recorded cost.
    unpriced_models: tuple[str, ...]
    # It has no cost, but must have had one: it used tokens, or was completed.
    is_left_out: Mask

    @cached_property
    def is_lower_bound(self) -> Mask:
        """Of `cost`. The note says why."""
        found: Mask = self.note.astype(np.bool_) & ~np.isnan(self.cost)
        return found

    def between(self, start: int, stop: int) -> "Priced":
        """Of a run of its requests."""
        own = {name: it[start:stop] for name, it in vars(self).items() if name in _COLUMNS}
        notes = set(own["note"]) if self.unpriced_models else ()
        return Priced(**own, unpriced_models=tuple(m for m in self.unpriced_models if _no_price(m) in notes))

    @property
    def lowers_sums(self) -> Mask:
        """Whether a sum of costs with this request is a lower bound."""
        return self.is_lower_bound | self.is_left_out


_COLUMNS = {each.name for each in fields(Priced)} - {"unpriced_models"}


def _no_price(model: str) -> str:
    return f"no price for model {preview(model)}"


def priced(bills: Bills, prices: Prices | None = None) -> Priced:
    """`bills` has each request's own row first, in order."""
    places = bills["request"]
    count = int(places.max(initial=-1)) + 1
    groups = _by_tariff(bills)
    rates, is_given, is_standard = _rates(bills, groups, checked_prices(prices))
    prompt, read, write, output, reasoning, long, searches = (np.nan_to_num(bills[name]) for name in _COUNTS)
    fees = rates[:, RATE.request] * bills["calls"]
    fresh, long, reasoning = (
        np.maximum(prompt - read - write, 0),
        np.minimum(long, write),
        np.minimum(reasoning, output),
    )
    amounts = np.column_stack(
        [
            fresh * rates[:, RATE.input] + fees,
            read * rates[:, RATE.cache_read],
            (write - long) * rates[:, RATE.cache_write] + long * rates[:, RATE.cache_write_1h],
            (output - reasoning) * rates[:, RATE.output] + reasoning * rates[:, RATE.reasoning],
            searches * rates[:, RATE.web_search],
        ]
    )
    parts = amounts[:count].copy()
    np.add.at(parts, places[count:], amounts[count:])
    own = {name: column[:count] for name, column in bills.items()}
    lacks_input, lacks_output = (np.isnan(own[name]) for name in ("input_tokens", "output_tokens"))
    has_no_usage = lacks_input & lacks_output
    parts[has_no_usage] = np.nan
    cost, recorded = parts.sum(axis=1), own["recorded"]
    is_recorded = ~np.isnan(recorded) & ~(is_given[:count] & ~np.isnan(cost))
    # A recorded cost is split as the listed prices would split it, which takes both counts.
    can_split = is_recorded & (cost > 0) & ~lacks_input & ~lacks_output
    scale = np.divide(recorded, cost, out=np.where(is_recorded, np.nan, 1), where=can_split)
    cost = np.where(is_recorded, recorded, cost)
    parts *= scale[:, None]
    parts[np.column_stack([lacks_input] * 3 + [lacks_output, has_no_usage]) & (parts == 0)] = np.nan

    source, note = np.full(count, None, dtype=object), np.full(count, None, dtype=object)
    source[~np.isnan(cost)] = "genai-prices"
    source[~np.isnan(cost) & is_given[:count]] = "prices"
    source[is_recorded] = "recorded"
    note[((searches > 0) & (rates[:, RATE.web_search] == 0))[:count]] = "at least: no price for web searches"
    note[places[is_standard]] = "at least: no price for this speed or service tier"
    note[own["is_lower_bound"]] = "at least: the output count is a lower bound"
    note[lacks_input] = "at least: input tokens were not recorded"
    note[lacks_output] = "at least: output tokens were not recorded"
    note[has_no_usage] = "no usage was recorded"
    is_unpriced = np.isnan(rates[:, 0]) & (np.isnan(cost) & ~has_no_usage)[places]
    models: dict[str, None] = {}
    for tariff, rows in groups:
        if len(lacking := places[rows[is_unpriced[rows]]]):
            model = tariff.model
            note[lacking] = _no_price(model) if model else "no model was recorded"
            models |= {model: None} if model else {}
    note[is_recorded] = None

    unread = (fresh + write)[:count]
    paid = (amounts[:, 0] - fees + amounts[:, 2])[:count]
    unread_rate = np.divide(paid, unread, out=rates[:count, RATE.input].copy(), where=unread > 0)
    read_rate = rates[:count, RATE.cache_read]
    estimate = cost + np.where(is_recorded, 0, own["uncounted"] * rates[:count, RATE.output])
    is_left_out = np.isnan(cost) & (~has_no_usage | own["is_done"])
    return Priced(
        cost,
        estimate,
        parts,
        source,
        note,
        read_rate * scale,
        unread_rate * scale,
        tuple(models),
        is_left_out,
    )


def _by_tariff(bills: Bills) -> list[tuple[Tariff, Ints]]:
    tariffs = {tariff: code for code, tariff in enumerate(dict.fromkeys(bills["tariff"]))}
    codes = np.fromiter(map(tariffs.__getitem__, bills["tariff"]), np.intp)
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))
    return list(zip(tariffs, rows, strict=False))


def _rates(
    bills: Bills, groups: list[tuple[Tariff, Ints]], given: dict[str, Floats]
) -> tuple[Floats, Mask, Mask]:
    """With the rows that have the user's prices, and those of a premium that the list has no price for."""
    rates = np.full((len(bills["request"]), len(RATE)), np.nan)
    is_given, is_standard = np.zeros((2, len(bills["request"])), dtype=np.bool_)
    times, searches = bills["time"], bills["web_searches"]
    # A size tier goes by one call's prompt.
    prompts = bills["input_tokens"] / bills["calls"]
    for tariff, rows in groups:
        own = given_rates(given, tariff.model or "")
        needs_list = own is None or (searches[rows] > 0).any()
        tariff = as_sold(tariff) if needs_list else tariff
        listed = catalogue_rates(tariff, times[rows], prompts[rows]) if needs_list else None
        if own is not None:
            rates[rows], is_given[rows] = own, True
            rates[rows, RATE.web_search] = 0 if listed is None else listed[:, RATE.web_search]
        elif listed is not None:
            rates[rows] = listed
            if tariff.is_premium:
                plain = replace(tariff, speed=None, service_tier=None)
                standard = catalogue_rates(plain, times[rows], prompts[rows])
                is_standard[rows] = (listed == standard).all(axis=1) & listed.any(axis=1)
    return rates, is_given, is_standard
