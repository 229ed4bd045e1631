"""Masks what a user is about to share by other means than our exports."""

from typing import Any, TypeVar

import pandas as pd

from ._errors import OptionError
from ._export.origins import searches_behind
from ._export.redaction import Redact, checked_redact
from ._export.secret_search import Searched
from ._export.table_redactor import TableRedactor

Data = TypeVar("Data", str, pd.DataFrame, "pd.Series[Any]")


def redact(data: Data, also: Redact = True) -> Data:
    """A copy of a DataFrame, a Series or a text with its secrets masked, wherever in it they occur.

    Rows of a session's or a scan's tables lose every secret of their sessions. `also` is what else to
    mask: regular expressions, `HOME_FOLDERS` and `EMAILS`, alone or in a list.
    """
    if not isinstance(data, str | pd.DataFrame | pd.Series):
        raise OptionError(f"redact() takes a DataFrame, a Series or a text, not a {type(data).__name__}.")
    also = True if also is False else checked_redact(also)
    if isinstance(data, str):
        return str(_redacted(pd.DataFrame({"": [data]}, dtype=object), also, []).iloc[0, 0])
    table = data.to_frame() if isinstance(data, pd.Series) else data
    safe = _redacted(table, also, list(searches_behind([table], also)))
    if isinstance(data, pd.Series):
        # A row has the columns' names as its index.
        values = safe.iloc[:, 0]
        named = pd.DataFrame({"name": data.index.map(str), "value": values.array})
        pairs = _redacted(named, also, [])["value"]
        return pd.Series(pairs.array, index=values.index, name=data.name)
    return safe


def _redacted(table: pd.DataFrame, also: Redact, searches: list[Searched]) -> pd.DataFrame:
    """Twice, since a secret that one cell gives away may stand bare in an earlier one."""
    first = TableRedactor(also, searches)
    copy = first.table(table)
    found = first.redactor.found
    return TableRedactor(also, [*searches, Searched(found, {})]).table(table) if found else copy
