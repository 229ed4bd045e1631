"""A view's selection and filters as versioned JSON. A report keeps the same in its URL's fragment."""

import re
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from .._errors import OptionError
from .._model.entities import MAIN_AGENT, Action, Kind
from .._store.details import timestamp
from .protocol.controls import Mode, Range
from .state import LIVE_BRANCH, ViewState

# Version 2 adds `within`. Only a sliced report writes it.
VERSION, _SLICED_VERSION = 1, 2
# In a report of several parts, the view's name comes first.
_FRAGMENT = re.compile(r"#(?:view-\d+&)?state=(.*)")


class Slice(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The filters that made a report, and what its reader saw of it. See slices.py."""

    records: str = ""
    agent: str = MAIN_AGENT
    branch: str = LIVE_BRANCH
    kinds: tuple[Kind, ...] | None = None
    actions: tuple[Action, ...] | None = None
    query: str = ""
    regex: bool = False
    time_range: Range | None = None
    position_range: Range | None = None
    failures_only: bool = False


class SavedState(Struct, forbid_unknown_fields=True):
    version: int
    selected: str | None = None
    time_range: list[str] | None = None
    position_range: tuple[int, int] | None = None
    query: str = ""
    regex: bool = False
    agent: str = MAIN_AGENT
    branch: str = LIVE_BRANCH
    kinds: list[str] | None = None
    actions: list[str] | None = None
    failures_only: bool = False
    shown: list[str] | None = None
    show_context: bool = False
    mode: Mode = "ledger"
    within: Slice | None = None


def saved(state: ViewState) -> dict[str, Any]:
    filters = state.filters
    times = filters.time_range and [time for ms in filters.time_range if (time := timestamp(ms))]
    return {
        "version": VERSION,
        "selected": state.selected,
        "time_range": times and [time.isoformat().replace("+00:00", "Z") for time in times],
        "position_range": filters.position_range and [round(place) for place in filters.position_range],
        "query": filters.query,
        **({"regex": True} if filters.regex else {}),
        "agent": filters.agent,
        **({} if filters.branch == LIVE_BRANCH else {"branch": filters.branch}),
        "kinds": None if filters.kinds is None else list(filters.kinds),
        **({} if filters.actions is None else {"actions": list(filters.actions)}),
        "failures_only": filters.failures_only,
        "shown": None if filters.shown is None else sorted(filters.shown),
        **({"show_context": True} if state.show_context else {}),
        **({} if state.mode == "ledger" else {"mode": state.mode}),
    }


def restored(state: Any) -> SavedState:
    """From `view.state`, its JSON text, or the address of a report."""
    try:
        if isinstance(state, str):
            link = None if state.lstrip().startswith("{") else _FRAGMENT.search(state)
            state = msgspec.json.decode(unquote(link[1]) if link else state)
        if (
            isinstance(state, dict)
            and isinstance(version := state.get("version"), int)
            and version not in (VERSION, _SLICED_VERSION)
        ):
            raise OptionError(
                f"state has version {version}, and this trajledger reads up to {_SLICED_VERSION}. Upgrade it."
            )
        found = msgspec.convert(state, SavedState)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise OptionError(
            f"state must be a view's `state`, its JSON, or a link into a report ({error})."
        ) from None
    if (found.within is not None) != (found.version == _SLICED_VERSION):
        raise OptionError(f"state must have `within` in version {_SLICED_VERSION}, and in no other.")
    return found
