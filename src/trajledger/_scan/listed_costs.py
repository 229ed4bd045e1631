"""Requests' costs at the listed prices, kept with their rows. The price list is slow to import."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from .._analysis.pricing import PARTS, Priced
from .._model.block import Ints


class ListedCosts(Struct, array_like=True):
    # A row of doubles for each request.
    figures: bytes
    sources: list[str | None]
    notes: list[str | None]
    unpriced_models: tuple[str, ...]


def listed_costs(costs: Priced) -> ListedCosts:
    figures = costs.cost, costs.estimate, costs.read_rate, costs.unread_rate, costs.is_left_out, costs.parts
    packed = np.column_stack(figures).astype("<f8").tobytes()
    return ListedCosts(packed, costs.source.tolist(), costs.note.tolist(), costs.unpriced_models)


def joined_costs(sessions: Sequence[ListedCosts], rows: Ints) -> Priced:
    """Of some rows of all their requests."""
    figures = np.frombuffer(b"".join(each.figures for each in sessions), "<f8").reshape(-1, 5 + len(PARTS))[
        rows
    ]
    cost, estimate, read_rate, unread_rate, is_left_out = figures.T[:5].copy()
    return Priced(
        cost=cost,
        estimate=estimate,
        parts=figures[:, 5:],
        source=np.array([source for each in sessions for source in each.sources], object)[rows],
        note=np.array([note for each in sessions for note in each.notes], object)[rows],
        read_rate=read_rate,
        unread_rate=unread_rate,
        unpriced_models=tuple(dict.fromkeys(model for each in sessions for model in each.unpriced_models)),
        is_left_out=is_left_out > 0,
    )
