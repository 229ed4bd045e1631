"""A column's values as a person would write them. They are redacted already."""

import math
from collections.abc import Callable
from datetime import datetime, timedelta
from numbers import Integral, Real
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._analysis.words import duration
from .frames import is_missing

_ID_COLUMNS = frozenset(("key", "keys", "key_a", "key_b", "until", "session", "request", "parent", "call_id"))
_CODE_COLUMNS = ("target", "path")
_MOST_DECIMALS, _SHORT_CHARS = 6, 24


class Column(NamedTuple):
    # None where a value is missing.
    texts: list[str | None]
    classes: str
    # The zone of its times.
    unit: str


def column_of(name: str, values: list[Any]) -> Column:
    known = [each for each in values if not is_missing(each)]
    is_numeric = bool(known) and all(_is_number(each) or isinstance(each, timedelta) for each in known)
    write, unit = (_number_writer(known), "") if is_numeric else _writer(name, known)
    texts = [None if is_missing(each) else write(each) for each in values]
    kind = "number" if is_numeric else _text_class(name, texts)
    return Column(texts, f"{kind} code" if name in _CODE_COLUMNS else kind, unit)


def _writer(name: str, values: list[Any]) -> tuple[Callable[[Any], str], str]:
    """For values that are no numbers, with the zone of their times."""
    if not (values and all(isinstance(each, datetime) for each in values)):
        return _first_key if name == "keys" else _text, ""
    zones = ", ".join(sorted({str(each.tzinfo) for each in values if each.tzinfo}))
    has_clock = any(each.hour or each.minute or each.second for each in values)
    return ("{:%Y-%m-%d %H:%M:%S}" if has_clock else "{:%Y-%m-%d}").format, zones


def _text_class(name: str, texts: list[str | None]) -> str:
    if name in _ID_COLUMNS:
        return "id"
    return "long" if any(len(each or "") > _SHORT_CHARS for each in texts) else ""


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _number_writer(values: list[Any]) -> Callable[[Any], str]:
    """One number of decimals for all, so that they line up: enough for three digits of a typical value."""
    sizes = [abs(each) for each in values if _is_number(each) and each and math.isfinite(each)]
    decimals = 0
    if any(each % 1 for each in sizes):
        decimals = min(max(2 - math.floor(math.log10(median(sizes))), 1), _MOST_DECIMALS)
    # A year, a port or a process id has no comma.
    comma = "," if max(sizes, default=0) >= 10_000 else ""

    def write(value: Any) -> str:
        if isinstance(value, timedelta):
            return ("−" if value < timedelta(0) else "") + duration(abs(value.total_seconds()) * 1000)
        if isinstance(value, Integral) and not decimals:
            return format(int(value), comma)
        is_tiny = 0 < abs(value) < 10**-decimals
        return format(float(value), ".1g" if is_tiny else f"{comma}.{decimals}f")

    return write


def _first_key(keys: Any) -> str:
    if not isinstance(keys, list | tuple | np.ndarray) or len(keys) < 2:
        return _text(keys)
    return f"{keys[0]} +{len(keys) - 1:,}"


def _text(value: Any) -> str:
    if isinstance(value, list | tuple | set | np.ndarray):
        return ", ".join(map(_text, value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_text(each)}" for name, each in value.items()) + "}"
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if _is_number(value):
        return _number_writer([value])(value)
    return f"{value:%Y-%m-%d %H:%M:%S %Z}".strip() if isinstance(value, pd.Timestamp) else str(value)
