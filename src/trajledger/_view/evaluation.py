"""A run's task and scores, as its header shows them."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from .._model.entities import Metadata
from .._model.json_text import json_text
from .._model.text import preview
from .protocol.frame import Evaluation, Score

_MOST_SCORES, _LARGEST = 8, 1e300


def evaluation_of(about: Metadata, mask: Callable[[Any], Any] = lambda value: value) -> Evaluation | None:
    """`mask` sees each value whole, before it is cut."""
    if about.task is None and not about.scores:
        return None
    given = islice(_flat(about.scores or {}), _MOST_SCORES)
    scores = [Score(preview(mask(name)), _shown(mask(value)), None) for name, value in given]
    # The first number is the run's score. Another may count anything.
    if first := next((each for each in scores if isinstance(each.value, float)), None):
        first.passed = first.value == 1 if first.value in (0, 1) else None
    return Evaluation(about.task and preview(mask(about.task)), scores)


def _flat(scores: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A scorer may give several values by name."""
    for scorer, value in scores.items():
        named = value.items() if isinstance(value, dict) else [("", value)]
        yield from ((f"{scorer} {name}".rstrip(), each) for name, each in named)


def _shown(value: Any) -> float | str:
    if isinstance(value, int | float) and abs(value) < _LARGEST:
        return float(value)
    return preview(value if isinstance(value, str) else json_text(value))
