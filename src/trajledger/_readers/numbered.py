"""The lines of a file that is read whole."""

from collections.abc import Iterator

from .._model.entities import Problem
from .._storage.lines import Damage, Lines, Unterminated


def numbered_lines(lines: Lines, problems: list[Problem]) -> Iterator[tuple[int, int, bytes]]:
    """The number, position and content of each line that is not blank. Damage goes to `problems`."""
    number = 0
    for batch in lines.batches(0):
        if isinstance(batch, Damage):
            problems.append(Problem(lines.name, number + 1, batch.cause))
            continue
        for position, data in [batch] if isinstance(batch, Unterminated) else batch:
            number += 1
            if data and not data.isspace():
                yield number, position, data
