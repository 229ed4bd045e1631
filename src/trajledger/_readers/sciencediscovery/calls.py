"""Joins the entries of each call: start, output, audit row, completion, and legacy copies of them."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field

from .content import Phase, phase_of
from .runs import Item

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

    def add(self, item: Item, phase: Phase) -> None:
        self.items.append(item)
        if phase == "start":
            self.start = self.start or item
        elif phase == "end":
            self.end = self.end or item


def calls_in(items: list[Item]) -> list[Call]:
    """Entries whose value is lost join a call only where the index alone says which."""
    joiner = _Joiner()
    parts = [(item, phase) for item in items if (phase := phase_of(item.entry))]
    for item, phase in parts:
        if phase in ("start", "end") and item.entry.origin not in _COPIES:
            joiner.original(item, phase)
    for origin in _COPIES:
        joiner.copies([part for part in parts if part[0].entry.origin == origin and part[0].facts.id])
    for item, phase in parts:
        if phase in ("output", "audit"):
            joiner.attachment(item, phase)
    return joiner.calls


class _Joiner:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        # Ids recur, in other runs and in later turns of one run.
        self._by_run: defaultdict[Hashable, list[Call]] = defaultdict(list)
        self._by_context: defaultdict[Hashable, list[Call]] = defaultdict(list)
        self._by_end: defaultdict[Hashable, deque[Call]] = defaultdict(deque)

    def original(self, item: Item, phase: Phase) -> None:
        entry = item.entry
        call = self._latest(item, item.facts.id) if item.facts.id else None
        if call and call.end and phase == "start":
            call = None
        if call is None and phase == "end":
            waiting = self._by_end[item.run, entry.context_id, entry.timestamp]
            while waiting and call is None:
                candidate = waiting.popleft()
                unknown = item.facts.lost or candidate.items[0].facts.lost
                call = candidate if unknown and candidate.end is None else None
        call = call or self._new(item, item.facts.id)
        call.add(item, phase)
        if phase == "start":
            self._by_end[item.run, entry.context_id, entry.end_time].append(call)

    def copies(self, parts: list[tuple[Item, Phase]]) -> None:
        """Segments and actions repeat calls, the oldest with no context. Equal ids then pair in order."""
        unpaired: defaultdict[Hashable, deque[Call]] = defaultdict(deque)
        for call in self.calls:
            first = call.items[0]
            unpaired[call.context, first.facts.id].append(call)
            if call.context and first.entry.request_execution_id is None:
                unpaired["any", first.facts.id].append(call)
        started: dict[Hashable, Call] = {}
        for item, phase in parts:
            context, call_id = item.entry.context_id, item.facts.id
            found = started.pop((item.entry.stream_id, call_id), None) if phase == "end" else None
            queues = (unpaired[scope, call_id] for scope in (context, None if context else "any"))
            found = found or next((queue.popleft() for queue in queues if queue), None)
            found = found or self._new(item, call_id)
            found.add(item, phase)
            if phase == "start":
                started[item.entry.stream_id, call_id] = found

    def attachment(self, item: Item, phase: Phase) -> None:
        stream = item.entry.stream_id or ""
        call_id = item.facts.id or (stream.removeprefix("tool-") if stream.startswith("tool-") else None)
        call = self._latest(item, call_id) if call_id else None
        if call or not item.facts.lost:
            (call or self._new(item, call_id)).add(item, phase)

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
