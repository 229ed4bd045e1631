"""Annotations as a DataFrame, and the changes that a DataFrame asks for."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ..._errors import OptionError
from ..._model import columns
from ..._model.annotations import Target
from ..._model.entities import Problem
from ..frames import frame_of
from ..named_rows import keys_in, rows_in
from ..snapshot import Snapshot
from .book import Change, Placed, Text, default_author


class Said(NamedTuple):
    """The arguments of `annotate`."""

    label: Text
    note: Text
    until: str | None
    author: str | None


def annotations_frame(placed: Sequence[Placed]) -> pd.DataFrame:
    said = [each.annotation for each in placed]
    return frame_of(
        columns.ANNOTATIONS,
        said,
        key=[next(iter(each.keys), None) for each in said],
        keys=[list(each.keys if each.annotation.until else each.annotation.keys) for each in placed],
        found=[each.found for each in placed],
    )


def with_problems(table: pd.DataFrame, problems: Sequence[Problem]) -> pd.DataFrame:
    if not problems:
        return table
    more = frame_of(columns.PROBLEMS, problems).reindex(columns=table.columns).astype(table.dtypes)
    return pd.concat([table, more], ignore_index=True)


def warn_of_damage(problems: Sequence[Problem]) -> None:
    if problems:
        message = f"Some of {problems[0].file} cannot be read, so annotations may be missing. See `problems`."
        warnings.warn(message, stacklevel=3)


def changes_in(rows: Any, said: Said, snapshot: Snapshot) -> list[Change]:
    """One for each row or key."""
    for name, value in said._asdict().items():
        if not isinstance(value, str | None) and (value is not ... or name not in ("label", "note")):
            advice = " To give each row its own, add a column of that name." * isinstance(value, Iterable)
            raise OptionError(f"{name} must be a string or None, not {value!r:.80}.{advice}")
    changes, author = list[Change](), default_author()
    for row in _rows(rows, snapshot):
        label, note = _chosen(said.label, row.get("label")), _chosen(said.note, row.get("note"))
        if label is ... and note is ... and row.keys().isdisjoint(("label", "note")):
            label = note = None
        target = _target(row, said.until)
        if target is not None and (label, note) != (..., ...):
            # A row of `annotations` is its author's, even one whose name is not known.
            own = None if "found" in row else author
            changes.append(Change(target, label, note, said.author or _text(row.get("author")) or own))
    return changes


def _chosen(given: Text, cell: Any) -> Text:
    """A null cell changes nothing, so that a column that is partly filled erases no note."""
    return _text(cell) if given is ... and _text(cell) is not None else given


def _rows(rows: Any, snapshot: Snapshot) -> Iterator[Mapping[Any, Any]]:
    table = rows_in(rows)
    if rows is None:
        yield {}
    elif table is None:
        yield from ({"key": key} for key in keys_in(rows, snapshot))
    elif "spawned_by" in table:
        # An agent's `label` is its own.
        for _, row in table.iterrows():
            yield {"keys": keys_in(row, snapshot)}
    else:
        if "key" not in table and "keys" not in table:
            # It raises unless the index has them.
            keys_in(table, snapshot)
            table = table.reset_index("key")
        _check_session(table, snapshot.log.id)
        yield from table.to_dict("records")


def _check_session(table: pd.DataFrame, session: str) -> None:
    """Other sessions have the same keys."""
    names = table["session"].dropna().unique() if "session" in table else []
    if len(names) > 1 or any(str(name).rsplit("~")[0] != session.rsplit("~")[0] for name in names):
        raise OptionError("These rows are of other sessions. Pass them to the scan's own `annotate`.")


def _target(row: Mapping[Any, Any], until: str | None) -> Target | None:
    """None for a row that names no record, unless it is an annotation of the whole session."""
    key, keys, until = _text(row.get("key")), row.get("keys"), until or _text(row.get("until"))
    listed = tuple(map(str, keys)) if isinstance(keys, Iterable) and not isinstance(keys, str) else ()
    named = (key,) if key and (until or not listed) else listed
    if until and len(named) != 1:
        raise OptionError("until is the last record of a range. Pass the key of its first record too.")
    is_whole = not row or ("key" in row and not row.keys().isdisjoint(("label", "note", "until")))
    return (named, until) if named or is_whole else None


def _text(cell: Any) -> str | None:
    return None if pd.api.types.is_scalar(cell) and pd.isna(cell) else str(cell)
