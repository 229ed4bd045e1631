"""Redacts DataFrames, whose previews were cut from texts that they do not hold."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from .annotations import shared_author
from .origins import without_origin
from .redaction import Redact, Redactor, Secrets
from .redaction.names import sense_of
from .secret_search import Searched

NAME_COLUMNS = ("name", "key", "Name", "Key")


class TableRedactor:
    def __init__(self, redact: Redact, searches: Iterable[Searched]) -> None:
        secrets, self._previews = dict[str, Any](), dict[str, tuple[str, Secrets]]()
        for each in searches:
            secrets.update(each.secrets)
            self._previews.update(each.previews)
        self.redactor = Redactor(redact, secrets)

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        """A copy. A column's name says what its values are, and beside a `value` column so does a `name`."""
        copy = without_origin(table)
        names = table.get(next((each for each in NAME_COLUMNS if each in table), None))
        for at, (label, column) in enumerate(table.items()):
            name = str(label)
            if isinstance(label, tuple) and column.dtype.kind in "OSU":
                # As after `agg`, where any level may be the one that tells.
                name = next(filter(sense_of, map(str, label)), name)
            if name.lower() == "value" and isinstance(names, pd.Series):
                copy.isetitem(at, self._column(column, map(str, names)).array)
            elif self._may_change(name, column):
                copy.isetitem(at, self._column(column, [name] * len(column)).array)
        return copy.rename(index=self._label, columns=self._label)

    def text(self, text: str) -> str:
        safe, held = self._previews.get(text, (text, {}))
        self.redactor.found.update(held)
        return self.redactor.text(safe)

    def _may_change(self, label: str, column: "pd.Series[Any]") -> bool:
        """Of numbers and times, only a password's name makes secrets."""
        return column.dtype.kind in "OSU" or (column.dtype.kind in "iu" and self._cell(label, 1) != 1)

    def _column(self, column: "pd.Series[Any]", labels: Iterable[str]) -> "pd.Series[Any]":
        before = column.tolist()
        after = list(self._cells(labels, before))
        if all(new is old for new, old in zip(after, before, strict=True)):
            return column
        if isinstance(column.dtype, pd.CategoricalDtype):
            return pd.Series(after, dtype="category")
        return pd.Series(after, dtype=column.dtype if isinstance(column.dtype, pd.StringDtype) else object)

    def _cells(self, labels: Iterable[str], values: list[Any]) -> Iterator[Any]:
        done: dict[tuple[str, str], str] = {}
        for label, value in zip(labels, values, strict=True):
            if isinstance(value, str):
                if (label, value) not in done:
                    done[label, value] = self._cell(label, value)
                yield value if done[label, value] == value else done[label, value]
            else:
                yield self._cell(label, value)

    def _cell(self, label: str, value: Any) -> Any:
        if label == "author" and isinstance(value, str) and shared_author(value, self.redactor) is None:
            return None
        plain = value.decode(errors="replace") if isinstance(value, bytes) else value
        plain = str(plain) if isinstance(plain, PurePath) else plain
        plain = plain._asdict() if isinstance(plain, tuple) and hasattr(plain, "_asdict") else plain
        plain = list(plain) if isinstance(plain, set | tuple | np.ndarray) else plain
        if not isinstance(plain, str | int | list | dict):
            return value
        safe = self.redactor.field(label, self.text(plain) if isinstance(plain, str) else plain)
        return value if safe == plain else safe

    def _label(self, label: Any) -> Any:
        return self.text(label) if isinstance(label, str) else label
