"""The cost of a log that has figures only as sums over the run.

What the sums hold beyond the requests is a *rest* for each model: a `Request` that is priced like any other,
and is in the tables of costs alone.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple, replace

from .._model.block import Mask
from .._model.entities import NO_USAGE, Charge, Reported, Request, SumKind, Usage
from .._model.late import pd
from .._store.tables import requests_frame
from .costs import costs_frame
from .pricing import Priced, bills_of, priced
from .rates import Prices

SUM_WORDS: dict[SumKind, str] = {
    "sum": "the log's sums over the run",
    "partial sum": "the log's sums over a part of the run",
    "estimate": "the agent's own estimates for the run",
}
# Of a sum of unknown calls, so that it is in no dearer size tier.
_TOKENS_PER_CALL = 100_000


def prices_sums(reported: Reported | None, own: Usage) -> bool:
    """Whether the sums tell more of the cost than requests that used `own` do."""
    if reported is None or not (reported.kind or own.input_tokens is None or own.output_tokens is None):
        return False
    added = reported.beyond(own)
    return bool(reported.cost_usd or added.input_tokens or added.output_tokens)


def rests_of(reported: Reported | None, requests: Sequence[Request], listed_usd: float) -> list[Request]:
    """`listed_usd` is what the requests cost at the listed prices."""
    used = defaultdict[str | None, Usage](Usage)
    for request in requests if reported else ():
        used[request.model] += request.usage
    own = sum(used.values(), NO_USAGE)
    if reported is None or not prices_sums(reported, own):
        return []
    parts = [Charge(each.model, _less(each.usage, used[each.model])) for each in reported.by_model]
    parts = [part for part in parts if any(astuple(part.usage))]
    whole = _less(own + reported.beyond(own), own)
    if not parts or _counts(sum((part.usage for part in parts), NO_USAGE)) != _counts(whole):
        models = {each.model for each in reported.by_model or requests} - {None}
        parts = [Charge(models.pop() if len(models) == 1 else None, whole)]
    last = {request.model: request for request in requests}
    rests = [_rest(part, last.get(part.model), len(requests), reported.kind) for part in parts]
    if reported.cost_usd is None:
        return rests
    usd = max(reported.cost_usd - listed_usd, 0)
    return [replace(r, recorded_cost_usd=usd * share) for r, share in zip(rests, _shares(rests), strict=True)]


def _counts(usage: Usage) -> list[int]:
    return [count or 0 for count in astuple(usage)]


def _less(total: Usage, own: Usage) -> Usage:
    return Usage(*(a and max(a - b, 0) for a, b in zip(astuple(total), _counts(own), strict=True)))


def _rest(part: Charge, last: Request | None, calls: int, kind: SumKind | None) -> Request:
    return Request(
        key="",
        agent="",
        model=part.model,
        provider=last.provider if last else None,
        status="ok",
        start=last.start or last.end if last else None,
        usage=part.usage,
        output_is_lower_bound=kind == "partial sum",
        summed_calls=calls or (part.usage.input_tokens or 0) // _TOKENS_PER_CALL + 1,
        note=kind or "sum",
    )


def _shares(rests: list[Request]) -> list[float]:
    """As the listed prices would split a recorded cost, or else as the tokens do."""
    if len(rests) == 1:
        return [1.0]
    weights = priced(bills_of(rests)).cost
    if not weights.sum() > 0:
        weights = np.array([sum(_counts(rest.usage)) for rest in rests], np.float64)
    return list(map(float, weights / weights.sum()))


def priced_rests(rests: Sequence[Request], prices: Prices | None) -> Priced:
    found = priced(bills_of(rests), prices)
    found.note[np.array([rest.note == "partial sum" for rest in rests], np.bool_) & ~np.isnan(found.cost)] = (
        "at least: the run went on"
    )
    return found


class Spending(NamedTuple):
    """A row for each request, and then one for each rest, which has no key."""

    requests: pd.DataFrame
    costs: pd.DataFrame
    # Whether a sum over the session with this row is a lower bound, and whether it lacks the row.
    lowers_sums: Mask
    lacks_cost: Mask
    unpriced_models: tuple[str, ...]


def spending_of(
    requests: pd.DataFrame,
    own: Priced,
    rests: Sequence[Request],
    prices: Prices | None,
    sessions: pd.Series[str] | None = None,
) -> Spending:
    """In a scan, `sessions` names that of each rest."""
    costs = costs_frame(requests, own)
    if not rests:
        return Spending(requests, costs, own.lowers_sums, np.isnan(own.cost), own.unpriced_models)
    rows, found = requests_frame(rests, range(len(rests))), priced_rests(rests, prices)
    rows.loc[:, ["key", "number", "agent"]] = pd.NA
    if sessions is not None:
        rows.insert(0, "session", sessions)
    # What a request of such a session lacks is in the rest.
    is_open = np.zeros(len(costs), np.bool_)
    if sessions is not None:
        is_open = ~requests["session"].isin(sessions).to_numpy(np.bool_)
    notes = [
        f"what {SUM_WORDS[rest.note]} add" + f"; {note}" * bool(note)
        for rest, note in zip(rests, found.note, strict=True)
    ]
    added = costs_frame(rows, found).assign(note=pd.array(notes, dtype="string"))
    return Spending(
        pd.concat([requests, rows], ignore_index=True),
        pd.concat([costs, added], ignore_index=True),
        np.concatenate([own.lowers_sums & is_open, found.lowers_sums]),
        np.concatenate([np.isnan(own.cost) & is_open, np.isnan(found.cost)]),
        tuple(dict.fromkeys(own.unpriced_models + found.unpriced_models)),
    )
