"""A DataFrame of conversations, or a row of one, as a private file of JSON lines."""

from collections.abc import Iterator

import pandas as pd

from ..._model.json_text import parse_json
from ..._storage.spooled import Spooled, spooled
from .decoding import is_message
from .log import no_such_row, row_named
from .rows import HALVES, LISTS, conversation_in, row_json

_NAME, _LABEL = "DataFrame", "The DataFrame"
_FIRST_ROWS = 3


def spooled_frame(given: object, session: str | None = None) -> Spooled | None:
    """None for what holds no conversation. With `session`, it has only that row."""
    if isinstance(given, tuple) and hasattr(given, "_asdict"):
        given = pd.Series(given._asdict()).drop("Index", errors="ignore")
    if isinstance(given, pd.Series):
        if given.index.isin([*LISTS, *HALVES]).any():
            row = row_json({str(name): value for name, value in given.items()})
            return spooled("The row", {f"{_NAME} row": [row]}) if _is_talk(row) else None
        given = given.to_frame("messages")
    # The tables of `discover` and of a scan name logs, whatever else they hold.
    if not isinstance(given, pd.DataFrame) or {"session", "format", "path"} <= set(given.columns):
        return None
    if not any(map(_is_talk, first := list(_lines(given.iloc[:_FIRST_ROWS])))):
        return None
    if session is None or any(is_message(parse_json(line)) for line in first):
        return spooled(_LABEL, {_NAME: _lines(given)})
    if (at := row_named(session, _NAME)) is None or at >= len(given):
        raise no_such_row(_LABEL, session, len(given))
    return spooled(f"Row {at} of the DataFrame", {f"{_NAME}#{at}": _lines(given.iloc[at : at + 1])})


def _is_talk(line: bytes) -> bool:
    return bool(conversation_in(row := parse_json(line))) or is_message(row)


def _lines(frame: pd.DataFrame) -> Iterator[bytes]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = list(map(str, frame.columns))
    for values in frame.itertuples(index=False, name=None):
        yield row_json(dict(zip(names, values, strict=True))) + b"\n"
