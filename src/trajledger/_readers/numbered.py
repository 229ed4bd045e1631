"""The lines of a file that is read whole."""

from collections.abc import Iterator

from .._model.entities import Problem
from .._storage.lines import Damage, Lines, Unterminated


def numbered_lines(lines: Lines, problems: list[Problem]) -> Iterator[tuple[int, int, bytes]]:
    """The number, position and content of each line that is not blank. Damage goes to `problems`.

    Where the caller adds a problem for a line that has several entries, its pieces follow in its stead.
    """
    number, is_first = 0, True
    for batch in lines.batches(0):
        if isinstance(batch, Damage):
            problems.append(Problem(lines.name, number + 1, batch.cause))
            continue
        for position, data in [batch] if isinstance(batch, Unterminated) else batch:
            number += 1
            if not data or data.isspace():
                continue
            known = len(problems)
            # A caller may refuse the whole file for its first line.
            pieces, is_first = lines.split(position, data) if is_first else None, False
            if pieces is None:
                yield number, position, data
                pieces = lines.split(position, data) if len(problems) > known else None
            if pieces:
                del problems[known:]
                yield from ((number, at, piece) for at, piece in pieces)
