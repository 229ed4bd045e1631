"""Converts between the traits of a widget and the state of its view."""

from typing import Any

from msgspec.structs import asdict

from .._store.details import timestamp
from .state import ViewState

FILTER_TRAITS = ("kinds", "actions", "query", "time_range", "failures_only")


def traits_of(state: ViewState) -> dict[str, Any]:
    filters = state.filters
    return asdict(state.look) | {
        "selected": state.selected,
        "follow": state.follow,
        "show_context": state.show_context,
        "mode": state.mode,
        "agent": filters.agent,
        "branch": filters.branch,
        "kinds": None if filters.kinds is None else list(filters.kinds),
        "actions": None if filters.actions is None else list(filters.actions),
        "query": filters.query,
        "regex": filters.regex,
        "time_range": filters.time_range and tuple(map(timestamp, filters.time_range)),
        "failures_only": filters.failures_only,
    }


def changes_of(traits: dict[str, Any]) -> dict[str, Any]:
    if "time_range" not in traits:
        return traits
    span = traits["time_range"]
    milliseconds = span and tuple(time.value // 1000 / 1000 for time in span)
    return traits | {"time_range": milliseconds, "position_range": None}
