"""Rules records out of a search by the bytes of their lines."""

from collections.abc import Callable, Sequence
from itertools import chain

from .._model.entities import Record
from .._storage.lines import Lines
from .._storage.prefilter import candidate_lines


def prefiltered(
    lines: Lines, records: Sequence[Record], needle: str, is_plain: Callable[[Record], bool]
) -> list[bool]:
    """Whether each may hold `needle`. One that is not plain has texts outside its lines, and always may."""
    found = candidate_lines(lines, chain.from_iterable(record.lines for record in records), needle)
    return [not (found.isdisjoint(record.lines) and is_plain(record)) for record in records]
