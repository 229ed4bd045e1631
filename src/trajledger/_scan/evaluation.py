"""What an evaluation adds to the table of sessions: verdicts, and a dataset's own columns."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from .._model.columns import FLAG
from .._model.json_text import as_text
from .._store.frames import STRING

_LAST_OWN = "passing_session"
_PREFIX = "dataset_"
# By these, a row of a table names records.
_RESERVED = ("key", "keys")


def with_verdicts(sessions: pd.DataFrame) -> pd.DataFrame:
    """A score of 1 passes, unless the scores are on another scale, or are all shades between."""
    score = sessions["score"]
    is_graded = not (score > 1).any() and ((score == 1).any() or not (score > 0).any())
    passed = score == 1 if is_graded else pd.Series(pd.NA, sessions.index, FLAG)
    return sessions.assign(passed=passed, passing_session=_passing(sessions.assign(passed=passed)))


def _passing(sessions: pd.DataFrame) -> "pd.Series[Any]":
    """For each failed run, the first of its task that passed. The same models, and then file, come first."""
    if sessions["task"].isna().all():
        return pd.Series(pd.NA, sessions.index, STRING)
    judged = sessions.dropna(subset=["task", "passed"])
    facts = zip(judged["task"], map(tuple, judged["models"]), judged["path"].fillna(""), strict=True)
    kins = [(run, run[:2], run[:1]) for run in facts]
    first: dict[tuple[Any, ...], str] = {}
    for name, passed, kin in zip(judged["session"], judged["passed"], kins, strict=True):
        for each in kin if passed else ():
            first.setdefault(each, name)
    found = [next(filter(None, map(first.get, kin)), None) for kin in kins]
    return pd.Series(found, judged.index, STRING).mask(judged["passed"]).reindex(sessions.index)


def with_columns(sessions: pd.DataFrame, rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """One that has a name of ours gets a prefix, unless it only repeats ours."""
    names, columns = dict.fromkeys(name for row in rows for name in row), dict[str, Any]()
    for name in names:
        values, label = [row.get(name) for row in rows], name
        if name in sessions and all(map(_repeats, values, sessions[name].tolist())):
            continue
        while label in sessions or label in (*_RESERVED, *columns) or (label != name and label in names):
            label = _PREFIX + label
        columns[label] = _typed(values)
    return pd.concat([sessions, pd.DataFrame(columns)], axis=1) if columns else sessions


def _repeats(value: Any, ours: Any) -> bool:
    return value is None or (isinstance(ours, str | int | float) and value == ours)


def _typed(values: list[Any]) -> "pd.Series[Any]":
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int}:
        return pd.Series(values, dtype="Int64" if all(abs(each or 0) < 2**63 for each in values) else object)
    dtypes: list[tuple[set[type], Any]] = [({str}, STRING), ({bool}, FLAG), ({int, float}, "Float64")]
    return pd.Series(values, dtype=next((dtype for among, dtype in dtypes if kinds <= among), object))


def further_columns(sessions: pd.DataFrame) -> list[str]:
    names = list(sessions.columns)
    return names[names.index(_LAST_OWN) + 1 :]


def storable(sessions: pd.DataFrame) -> pd.DataFrame:
    """With JSON text for nested values, since a column of a Parquet file has one shape."""
    nested = [name for name in further_columns(sessions) if sessions[name].dtype == object]
    return sessions.assign(**{name: sessions[name].map(as_text).astype(STRING) for name in nested})


def without_text(sessions: pd.DataFrame, but: Collection[str] = ()) -> pd.DataFrame:
    """What a log says in its own words is safe only once its session was searched for secrets."""
    is_safe = sessions["session"].isin(list(but))
    further = [name for name in further_columns(sessions) if sessions[name].dtype.kind not in "bf"]
    return sessions.assign(**{name: sessions[name].where(is_safe) for name in ("title", "task", *further)})
