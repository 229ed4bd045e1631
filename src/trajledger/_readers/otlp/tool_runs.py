"""Joins a reply's call, the tool's span and the result in the next input into one use of a tool."""

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._model.payload import Failure
from .pieces import Piece
from .spans import Span


class Quote(NamedTuple):
    """A piece, and where a span has it."""

    span: Span
    in_reply: bool
    position: int
    piece: Piece


@dataclass(eq=False)
class Use:
    call: Piece
    declared: Quote | None = None
    # The outermost first. More than one are reports of the same run.
    spans: list[Span] = field(default_factory=list)
    returned: Quote | None = None
    # Tools that this one ran itself.
    inner: "list[Use]" = field(default_factory=list)

    @property
    def result(self) -> Piece | None:
        """What the model was given, and failing that what the tool gave."""
        given = (span.result for span in self.spans if span.result)
        return self.returned.piece if self.returned else next(given, None)

    @property
    def failure(self) -> Failure | None:
        return next((span.failure for span in self.spans if span.failure), None)


class Waiting:
    """Uses that lack their other half. Ids recur, so a newer owner's use hides an older one's."""

    def __init__(self) -> None:
        self._queues: dict[Hashable, tuple[object, deque[Use]]] = {}
        self._taken: set[Use] = set()

    def add(self, use: Use, owner: object, scopes: Sequence[Hashable]) -> None:
        # A result with neither id nor name can only be matched by order.
        unnamed = [("name", scope, None) for scope in scopes if use.call.name is not None]
        for mark in _marks(use.call, scopes) + unnamed:
            if (held := self._queues.get(mark)) and held[0] is owner:
                held[1].append(use)
            else:
                self._queues[mark] = owner, deque([use])

    def remove(self, use: Use) -> None:
        self._taken.add(use)

    def take(self, call: Piece, scopes: Sequence[Hashable], loosely: bool = True) -> Use | None:
        """By id, then by name and arguments, then by name and order. `scopes` go from narrow to wide."""
        for mark in _marks(call, scopes):
            if mark not in self._queues:
                continue
            _, queue = self._queues[mark]
            while queue and queue[0] in self._taken:
                queue.popleft()
            if not queue or not (loosely or mark[0] == "id"):
                continue
            if mark[0] != "name" or not (_can_join(call) and _can_join(queue[0].call)):
                self._taken.add(queue[0])
                return queue.popleft()
        return None


def _can_join(piece: Piece) -> bool:
    """OpenLLMetry names a call of the Responses API by its item's id, which no result has."""
    return piece.call_id is not None and not piece.call_id.startswith("fc_")


def _marks(call: Piece, scopes: Sequence[Hashable]) -> list[tuple[Hashable, ...]]:
    marks: list[tuple[Hashable, ...]] = []
    if call.call_id:
        marks += [("id", scope, call.call_id) for scope in (*scopes, None)]
    if call.kind == "call":
        marks += [("arguments", scope, call.name, call.arguments) for scope in scopes]
    return marks + [("name", scope, call.name) for scope in scopes]
