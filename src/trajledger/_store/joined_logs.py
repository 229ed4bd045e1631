"""Tells when a file holds logs of two formats, as `cat` joins them."""

from collections import deque
from itertools import chain
from weakref import WeakKeyDictionary

from .._model.block import Block
from .._model.entities import Problem
from .._readers.line_formats import format_of
from .._storage.glued import split_entries
from .._storage.lines import Damage, Lines
from .snapshot import AgentLog

# So that an append costs only its own block.
_UNREAD = WeakKeyDictionary[Block, dict[str | None, tuple[int, ...]]]()
_JOINED = WeakKeyDictionary[Lines, tuple[int, str] | None]()


def other_format(main: AgentLog, lines: Lines, form: str | None) -> list[Problem]:
    """One, for the first entry that is of another."""
    if lines not in _JOINED and _may_be_joined(main, lines, form):
        _JOINED[lines] = _first_foreign(lines, form)
    if not (foreign := _JOINED.get(lines)):
        return []
    number, other = foreign
    cause = (
        f"entries of another format ({other!r}) begin at line {number}, and the file is read as "
        f"{form!r}, so their work is missing or misread: if logs were joined, keep each in a file of its own"
    )
    return [Problem(main.file, number, cause)]


def _may_be_joined(main: AgentLog, lines: Lines, form: str | None) -> bool:
    """By the first line, the last, and one for each sort of event and of record with no text."""
    unread: dict[str | None, tuple[int, ...]] = {}
    for block in reversed(main.blocks):
        if block not in _UNREAD:
            _UNREAD[block] = {
                r.name if r.kind == "event" else r.kind: r.lines
                for r in reversed(block.records)
                if r.kind == "event" or not r.preview
            }
        unread |= _UNREAD[block]
    late = next((r.lines[-1] for b in reversed(main.blocks) for r in reversed(b.records) if r.lines), 0)
    sample = [*lines.lines_at(chain([0], *unread.values())).items(), *deque(lines.read(late), 1)]
    return any(format_of(line) not in (None, form) for _, line in sample)


def _first_foreign(lines: Lines, form: str | None) -> tuple[int, str] | None:
    """The number of its line, and its format."""
    batches = (each for each in lines.batches(0) if not isinstance(each, Damage))
    every = chain.from_iterable(each if isinstance(each, list) else [each] for each in batches)
    for number, (_, line) in enumerate(every, 1):
        for _, entry in split_entries(line):
            if (found := format_of(entry)) and found != form:
                return number, found
    return None
