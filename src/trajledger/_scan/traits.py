"""What merging and counting need of each request and call, as arrays."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from .._model.entities import MAIN_AGENT, TOKEN_FIELDS, Record, Request
from .._model.text import digest

Traits = NDArray[np.void]

# `agent` and `model` are places among those of its session. A count that is unknown is NaN.
OF_REQUESTS = np.dtype(
    [
        *((name, "<f8") for name in (*TOKEN_FIELDS, "output_tokens_estimate")),
        *((name, "<i4") for name in ("agent", "model")),
        ("agent_mark", "<i8"),
        *((name, "?") for name in ("output_is_lower_bound", "is_unfinished", "is_timed", "is_from_result")),
        # Whether all that is known of its agent is from results.
        ("is_of_bare_agent", "?"),
    ]
)
# `request` is a row among those of its session, or -1.
OF_CALLS = np.dtype(
    [
        ("request", "<i8"),
        *((name, "?") for name in ("is_done", "has_id", "has_result", "counts", "has_failed")),
    ]
)


def request_traits(requests: Sequence[Request], models: Sequence[str | None], session: str) -> Traits:
    marks = {name: _mark_of(name, session) for name in {each.agent for each in requests}}
    agents, model_at = dict[str, int](), {model: at for at, model in enumerate(models)}
    logged = {each.agent for each in requests if not each.is_from_result}
    traits = [
        (
            *astuple(each.usage),
            each.output_tokens_estimate,
            agents.setdefault(each.agent, len(agents)),
            model_at[each.model],
            marks[each.agent],
            each.output_is_lower_bound,
            each.status == "unfinished",
            each.start is not None or each.end is not None,
            each.is_from_result,
            each.agent not in logged,
        )
        for each in requests
    ]
    return np.array(traits, OF_REQUESTS)


def call_traits(calls: Sequence[Record], requests: Sequence[Request]) -> Traits:
    row_of: dict[str | None, int] = {each.key: row for row, each in enumerate(requests)}
    traits = [
        (
            row_of.get(call.request, -1),
            call.status != "unfinished",
            call.call_id is not None,
            call.result_chars is not None,
            call.kind != "subtool",
            call.status == "error",
        )
        for call in calls
    ]
    return np.array(traits, OF_CALLS)


def _mark_of(agent: str, session: str) -> int:
    """A sub-agent that is read alone is a session with its name, and in ATIF it is `agent:<name>`."""
    return digest((session if agent == MAIN_AGENT else agent).rpartition(":")[2])
