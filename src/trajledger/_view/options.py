"""Checks what Python passes to a view."""

import datetime
import re
import zoneinfo
from collections.abc import Callable, Iterable
from typing import Any, get_args

import numpy as np
import pandas as pd
from msgspec.structs import asdict, replace

from .._errors import OptionError
from .._model.entities import ACTIONS, MAIN_AGENT, VISIBLE_KINDS
from .._model.text import preview
from .._store.full_text import Query
from .._store.whole import Whole
from .branches import fitted
from .protocol.controls import Mode
from .saved_state import restored
from .slices import inside
from .state import ALL_AGENTS, ALL_BRANCHES, LIVE_BRANCH, ViewState
from .traits import FILTER_TRAITS, changes_of

TimeLike = str | datetime.datetime | np.datetime64

SMALLEST_HEIGHT, LARGEST_HEIGHT = 200, 10_000
_TIME_OF_DAY = re.compile(r"\s*T?\d\d?:[\d:.]+\s*([ap]m)?\s*(z|utc|[+-][\d:]+)?\s*", re.IGNORECASE)


def initial_state(whole: Whole, traits: dict[str, Any], saved: Any = None) -> ViewState:
    """`traits` that are not None or False win over a saved state, but never reach beyond a link's slice."""
    stored = {} if saved is None else asdict(restored(saved))
    shown, positions = stored.pop("shown", None), stored.pop("position_range", None)
    within = stored.pop("within", None)
    stored.pop("version", None)
    given = {name: value for name, value in traits.items() if value is not None and value is not False}
    if "query" in given:
        given.setdefault("regex", False)
    tz = zone_named(traits.get("tz"))

    def changes(values: dict[str, Any]) -> dict[str, Any]:
        return changes_of({name: checked(name, value, whole, tz) for name, value in values.items()})

    shown = None if shown is None else frozenset(map(whole.snapshot().current_key, shown))
    picks = {"shown": shown, "position_range": positions}
    state = ViewState().changed(changes(traits | stored | ({} if within else given)) | picks)
    if within:
        filters, seen = inside(within, state.filters, whole.snapshot())
        is_overridden = not given.keys().isdisjoint((*FILTER_TRAITS, "regex", "agent", "branch"))
        state = replace(state, filters=replace(filters, shown=seen) if is_overridden else filters)
        state = state.changed(changes(given))
    if state.filters.query:
        # A bad pattern is told before a long load.
        Query(state.filters.query, state.filters.regex)
    if state.filters.narrows:
        whole.snapshot()
    switches_agent = "branch" in given or "agent" not in given
    return replace(state, filters=fitted(state.filters, whole.store.loaded(), switches_agent))


def checked(name: str, value: Any, whole: Whole, tz: str | None) -> Any:
    """The trait's value in its normal form."""
    checks: dict[str, Callable[[Any], Any]] = {
        "selected": lambda key: key if key is None else whole.locate(key).entity.key,
        "agent": lambda agent: _agent(agent, whole),
        "branch": lambda branch: _branch(branch, whole),
    }
    return checks[name](value) if name in checks else checked_alone(name, value, tz)


def checked_alone(name: str, value: Any, tz: str | None) -> Any:
    """The same for a trait that needs no session."""
    checks: dict[str, Callable[[Any], Any]] = {
        "kinds": lambda kinds: _some_of(name, kinds, VISIBLE_KINDS),
        "actions": lambda actions: _some_of(name, actions, ACTIONS),
        "query": _query,
        "regex": lambda flag: bool(one_of(name, flag, (False, True))),
        "time_range": lambda span: _time_range(span, tz),
        "failures_only": lambda flag: bool(one_of(name, flag, (False, True))),
        "follow": lambda flag: bool(one_of(name, flag, (False, True))),
        "show_context": lambda flag: bool(one_of(name, flag, (False, True))),
        "mode": lambda mode: one_of(name, mode or "ledger", get_args(Mode)),
        "height": _height,
        "theme": lambda theme: one_of(name, theme, ("auto", "light", "dark")),
        "lang": lambda lang: one_of(name, lang, ("en", "zh")),
        "tz": zone_named,
    }
    return checks[name](value)


def one_of(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    if not isinstance(value, str | bool | np.bool_) or value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def _agent(agent: Any, whole: Whole) -> str:
    if agent is None or (isinstance(agent, str) and agent in (MAIN_AGENT, ALL_AGENTS)):
        return agent or MAIN_AGENT
    if isinstance(agent, str) and agent in whole.store.loaded().by_id:
        return agent
    agents = whole.snapshot().agents
    named = [each.id for each in agents if isinstance(agent, str) and agent in (each.id, each.label)]
    if len(named) != 1:
        ids = ", ".join(repr(preview(each.id)) for each in agents[:20])
        raise OptionError(f"agent must be 'all' or an id from session.agents ({ids}), not {agent!r}.")
    return named[0]


def _branch(branch: Any, whole: Whole) -> str:
    # A live row's `branch` is null.
    if branch is None or branch is pd.NA:
        return LIVE_BRANCH
    if isinstance(branch, str) and branch in (LIVE_BRANCH, ALL_BRANCHES):
        return branch
    if isinstance(branch, str) and any(branch in agent.tree.limbs for agent in whole.store.loaded().agents):
        return branch
    ids = [each for agent in whole.snapshot().agents for each in agent.tree.limbs]
    if not isinstance(branch, str) or branch not in ids:
        listed = ", ".join(repr(preview(each)) for each in ids[:20]) or "it has none"
        raise OptionError(
            f"branch must be 'live', 'all' or an id from session.records.branch ({listed}), not {branch!r}."
        )
    return branch


def _some_of(name: str, values: Any, choices: tuple[str, ...]) -> list[str] | None:
    if values is None:
        return None
    listed = [values] if isinstance(values, str) or not isinstance(values, Iterable) else values
    return list(dict.fromkeys(one_of(f"Each of {name}", value, choices) for value in listed))


def _query(query: Any) -> str:
    if query is not None and not isinstance(query, str):
        raise OptionError(f"query must be a string, not {query!r}.")
    return query or ""


def _time_range(span: Any, tz: str | None) -> tuple[pd.Timestamp, pd.Timestamp] | None:
    if span is None:
        return None
    try:
        start, end = sorted(utc_time(bound, tz) for bound in span)
    except (TypeError, ValueError, OverflowError):
        raise OptionError(
            "time_range must be None or two times with their dates, "
            f"such as ('2026-10-01 09:00Z', row.end), not {span!r}."
        ) from None
    return start, end


def utc_time(value: Any, tz: str | None) -> pd.Timestamp:
    # pandas would put it on today's date, which is seldom the log's.
    if isinstance(value, str) and _TIME_OF_DAY.fullmatch(value):
        raise ValueError
    # pandas would read a number as nanoseconds, which nobody means.
    time = pd.Timestamp(value) if isinstance(value, TimeLike | datetime.date) else pd.NaT
    if not isinstance(time, pd.Timestamp):
        raise ValueError
    return (
        (time if time.tzinfo else time.tz_localize(tz or "UTC")).tz_convert("UTC").floor("us").as_unit("ns")
    )


def _height(height: Any) -> int:
    if not isinstance(height, int | np.integer) or not SMALLEST_HEIGHT <= height <= LARGEST_HEIGHT:
        raise OptionError(
            f"height must be {SMALLEST_HEIGHT} to {LARGEST_HEIGHT} pixels, as an int, not {height!r}."
        )
    return int(height)


def zone_named(tz: Any) -> str | None:
    try:
        return None if tz is None else zoneinfo.ZoneInfo(str(tz)).key
    except (KeyError, ValueError, OSError):
        raise OptionError(f"tz must be an IANA zone such as 'UTC' or 'Asia/Shanghai', not {tz!r}.") from None
