"""Joins the entries of each call: start, output, audit row, completion, and legacy copies of them."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field

from .content import Item

_COPIES = ("segment", "action")


@dataclass(eq=False)
class Call:
    # The first gives the record its key and its place.
    items: list[Item] = field(default_factory=list)
    start: Item | None = None
    end: Item | None = None

    @property
    def context(self) -> str | None:
        return next((item.entry.context_id for item in self.items if item.entry.context_id), None)

    def add(self, item: Item) -> None:
        self.items.append(item)
        if item.phase == "start":
            self.start = self.start or item
        elif item.phase == "end":
            self.end = self.end or item


def calls_in(items: list[Item]) -> list[Call]:
    """Entries whose value is lost join a call only where the index alone says which."""
    joiner = _Joiner()
    parts = [item for item in items if item.phase]
    for item in parts:
        if item.phase in ("start", "end") and item.entry.origin not in _COPIES:
            joiner.original(item)
    for origin in _COPIES:
        joiner.copies([item for item in parts if item.entry.origin == origin and item.id])
    for item in parts:
        if item.phase in ("output", "audit"):
            joiner.attachment(item)
    return joiner.calls


def fullest_result(parts: list[Item]) -> tuple[str, int] | None:
    """The text and the whole length of the fullest copy: an old stream may hold only a part of it."""
    copies = [(it.result, it.result_chars) for it in parts if it.phase == "end" and it.result is not None]
    if chunks := [it for it in parts if it.phase == "output" and it.result is not None]:
        copies.insert(0, ("".join(it.result or "" for it in chunks), sum(it.result_chars for it in chunks)))
    return max(copies, key=lambda copy: copy[1], default=None)


class _Joiner:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        # Ids recur, in other runs and in later turns of one run.
        self._by_run: defaultdict[Hashable, list[Call]] = defaultdict(list)
        self._by_context: defaultdict[Hashable, list[Call]] = defaultdict(list)
        self._by_end: defaultdict[Hashable, deque[Call]] = defaultdict(deque)

    def original(self, item: Item) -> None:
        entry = item.entry
        call = self._latest(item, item.id) if item.id else None
        if call and call.end and item.phase == "start":
            call = None
        if call is None and item.phase == "end":
            waiting = self._by_end[item.run, entry.context_id, entry.timestamp]
            while waiting and call is None:
                candidate = waiting.popleft()
                unknown = item.lost or candidate.items[0].lost
                call = candidate if unknown and candidate.end is None else None
        call = call or self._new(item, item.id)
        call.add(item)
        if item.phase == "start":
            self._by_end[item.run, entry.context_id, entry.end_time].append(call)

    def copies(self, parts: list[Item]) -> None:
        """Segments and actions repeat calls, the oldest with no context. Equal ids then pair in order."""
        unpaired: defaultdict[Hashable, deque[Call]] = defaultdict(deque)
        for call in self.calls:
            first = call.items[0]
            unpaired[call.context, first.id].append(call)
            if call.context and first.entry.request_execution_id is None:
                unpaired["any", first.id].append(call)
        started: dict[Hashable, Call] = {}
        for item in parts:
            context, call_id = item.entry.context_id, item.id
            found = started.pop((item.entry.stream_id, call_id), None) if item.phase == "end" else None
            queues = (unpaired[scope, call_id] for scope in (context, None if context else "any"))
            found = found or next((queue.popleft() for queue in queues if queue), None)
            found = found or self._new(item, call_id)
            found.add(item)
            if item.phase == "start":
                started[item.entry.stream_id, call_id] = found

    def attachment(self, item: Item) -> None:
        stream = item.entry.stream_id or ""
        call_id = item.id or (stream.removeprefix("tool-") if stream.startswith("tool-") else None)
        call = self._latest(item, call_id) if call_id else None
        if call or not item.lost:
            (call or self._new(item, call_id)).add(item)

    def _latest(self, item: Item, call_id: str | None) -> Call | None:
        context = item.entry.context_id
        calls = self._by_context.get((context, call_id)) or self._by_run.get((item.run, call_id))
        if not calls:
            return None
        call = calls[max(0, bisect_right(calls, item.position, key=lambda c: c.items[0].position) - 1)]
        return call if context is None or call.context in (None, context) else None

    def _new(self, item: Item, call_id: str | None) -> Call:
        call = Call()
        self.calls.append(call)
        self._by_run[item.run, call_id].append(call)
        if item.entry.context_id:
            self._by_context[item.entry.context_id, call_id].append(call)
        return call
