"""JSON that holds one list of messages, or one a row."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ..._model.collector import collector_paused
from ..._model.json_text import parse_json
from ..._storage.files import open_lines, peek_lines
from ..._storage.glued import split_entries
from ..._storage.lines import Lines
from ..base import Listing, Reader
from ..values import at, items
from .decoding import is_message
from .log import ChatLog, Framed, Load, id_of, listings_of, no_such_row, row_named
from .rows import conversation_in

# How a line of JSON starts, also after a crash or `cat`, unlike a comment, a Markdown fence or prose.
_JSON_LINE = re.compile(
    rb'\s*(?:\0|\xef\xbb\xbf|[][{}",:]|(?:-?[\d.]+(?:[eE][+-]?\d+)?|true|false|null|NaN|-?Infinity)\s*(?:[],}]|$))'
)
_MOST_ODD_FIRST = 10


def _value(line: bytes) -> Any:
    return line.decode(errors="replace") if (value := parse_json(line)) is line else value


def _values(lines: Iterable[bytes]) -> Iterator[Any]:
    for line in lines:
        value = _value(line)
        yield from [_value(it) for _, it in split_entries(line)] if isinstance(value, str) else [value]


def _rows(lines: Lines) -> Iterator[Load]:
    """The way to each conversation of a file, which is parsed only if it is asked for."""
    odd: set[int] = set()

    def each_line() -> Iterator[tuple[int, bytes]]:
        return ((position, line) for position, line in lines.read() if line.strip())

    def json_lines() -> Iterator[bytes]:
        has_begun = False
        for number, (_, line) in enumerate(lines.read(), 1):
            if _JSON_LINE.match(line):
                has_begun = True
                yield line
            elif line.strip():
                odd.add(number)
                if not has_begun and len(odd) > _MOST_ODD_FIRST:
                    return

    start = list(islice(_values(json_lines()), 3))
    if start and isinstance(start[0], str) and start[0].lstrip().startswith(("{", "[")):
        document = parse_json(b"\n".join(json_lines()))
        # Or else only the first line is damaged.
        start = start if isinstance(document, bytes) else [document]
    # A row may have columns that are named as a message's fields are.
    are_messages = any(map(is_message, start)) and not all(map(conversation_in, start))
    if len(start) == 1 and not are_messages:
        whole = start[0]
        rows = [whole] if conversation_in(whole) else items(at(whole, "simulations") or whole)
        if any(map(conversation_in, rows[:3])):
            yield lambda: Framed(rows[0], sorted(odd))
            yield from (partial(rows.__getitem__, number) for number in range(1, len(rows)))
    elif are_messages:
        yield lambda: list(_values(line for _, line in each_line()))
    elif any(map(conversation_in, start)):
        yield from (
            partial(lambda at: parse_json(lines.line_at(at)), position) for position, _ in each_line()
        )


def _row_of(path: Path, row: int) -> Load | None:
    return next(islice(_rows(open_lines(path)), row, None), None)


class ChatReader(Reader):
    format = "chat"
    name = "chat messages"

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        count = sum(1 for _ in _rows(peek_lines(path)))
        return [Listing(path=path, id=id_of(path, None))] if count == 1 else listings_of(path, count) or None

    def open_every(self, path: Path) -> dict[str, ChatLog]:
        return {(log := ChatLog(path, *each, _row_of)).id: log for each in enumerate(_rows(open_lines(path)))}

    @collector_paused()
    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> ChatLog | None:
        row = row_named(session or "0", path.name)
        if not (rows := list(islice(_rows(lines), max(2, (row or 0) + 1)))):
            return None
        if len(rows) == 1 and (row == 0 or session == id_of(path, None)):
            return ChatLog(path, None, rows[0], _row_of)
        if session is not None and row is not None and row < len(rows):
            return ChatLog(path, row, rows[row], _row_of).loaded()
        raise no_such_row(path, session, sum(1 for _ in _rows(lines)))
