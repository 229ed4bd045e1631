"""Joins a reply's call, the tool's span and the result in the next input into one use of a tool."""

from collections.abc import Hashable, Sequence
from operator import attrgetter

from msgspec import Struct

from ..._model.payload import Failure
from .pieces import Piece
from .spans import Span

_RESULT, _FAILURE = attrgetter("result"), attrgetter("failure")


class Quote(Struct, gc=False):
    """A piece, and where a span has it."""

    span: Span
    in_reply: bool
    position: int
    piece: Piece

    @property
    def label(self) -> str:
        """Its place in a key."""
        at, numbers = self.position, () if self.in_reply else self.span.numbers
        if not numbers:
            return str(at)
        return f"{numbers[at]}.{at}" if at and numbers[at - 1] == numbers[at] else str(numbers[at])


class Use(Struct, eq=False, gc=False):
    call: Piece
    declared: Quote | None = None
    # The outermost first. More than one are reports of the same run.
    spans: list[Span] = []
    returned: Quote | None = None
    # Tools that this one ran itself.
    inner: "list[Use]" = []

    @property
    def result(self) -> Piece | None:
        """What the model was given, and failing that what the tool gave."""
        return self.returned.piece if self.returned else next(filter(None, map(_RESULT, self.spans)), None)

    @property
    def failure(self) -> Failure | None:
        return next(filter(None, map(_FAILURE, self.spans)), None)


class Waiting:
    """Uses that lack their other half. Ids recur, so a newer owner's use hides an older one's."""

    def __init__(self) -> None:
        self._queues: dict[Hashable, list[tuple[object, list[Use]]]] = {}
        self._taken: set[Use] = set()
        # Most are found by their id in their own conversation, so their other marks wait until one is not.
        self._half_listed: list[tuple[Use, Piece, object, Sequence[Hashable]]] = []

    def add(self, use: Use, owner: object, scopes: Sequence[Hashable]) -> None:
        self._half_listed.append((use, use.call, owner, scopes))
        if use.call.call_id:
            self._list(("id", scopes[0], use.call.call_id), use, owner)

    def remove(self, use: Use) -> None:
        self._taken.add(use)

    def take(self, call: Piece, scopes: Sequence[Hashable], loosely: bool = True) -> Use | None:
        """By id, then by name and arguments, then by name and order. `scopes` go from narrow to wide."""
        use = self._first(("id", scopes[0], call.call_id))
        if use is None and (self._queues or self._half_listed):
            use = self._search(call, scopes, loosely)
        if use:
            self._taken.add(use)
        return use

    def _search(self, call: Piece, scopes: Sequence[Hashable], loosely: bool) -> Use | None:
        for use, listed, owner, within in self._half_listed:
            # A result with neither id nor name can only be matched by order.
            unnamed = [("name", scope, None) for scope in within if listed.name is not None]
            for mark in _other_marks(listed, within) + unnamed:
                self._list(mark, use, owner)
        self._half_listed.clear()
        for mark in _other_marks(call, scopes):
            first = self._first(mark) if loosely or mark[0] == "id" else None
            if first and (mark[0] != "name" or not (_can_join(call) and _can_join(first.call))):
                return first
        return None

    def _list(self, mark: tuple[Hashable, ...], use: Use, owner: object) -> None:
        if (held := self._queues.get(mark)) and held[-1][0] is owner:
            held[-1][1].append(use)
        elif held and mark[0] == "arguments":
            # Conversations that run side by side may make the same call.
            held.append((owner, [use]))
        else:
            self._queues[mark] = [(owner, [use])]

    def _first(self, mark: Hashable) -> Use | None:
        held = self._queues.get(mark)
        while held and (queue := held[-1][1])[0] in self._taken:
            del queue[0]
            if not queue:
                held.pop()
        return held[-1][1][0] if held else None


def _can_join(piece: Piece) -> bool:
    """OpenLLMetry names a call of the Responses API by its item's id, which no result has."""
    return piece.call_id is not None and not piece.call_id.startswith("fc_")


def _other_marks(call: Piece, scopes: Sequence[Hashable]) -> list[tuple[Hashable, ...]]:
    marks: list[tuple[Hashable, ...]] = []
    if call.call_id:
        marks += [("id", scope, call.call_id) for scope in (*scopes[1:], None)]
    if call.kind == "call":
        marks += [("arguments", scope, call.name, call.arguments) for scope in scopes]
    return marks + [("name", scope, call.name) for scope in scopes]
