"""What the streams, journals and steps of one session are projected into."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from ...._model.times import iso_milliseconds
from ..entries import Agent, Entry, Lost
from .blobs import Blobs, Ref
from .contexts import Context, read_context
from .files import Files

Load = Callable[[], Any]


class Projection:
    def __init__(self, files: Files, agents: list[Agent], known: dict[str, Context]) -> None:
        """`known` lasts from one reading to the next: a blob never changes."""
        self.files, self.blobs, self.agents = files, Blobs(files), agents
        self.entries: dict[str, Entry] = {}
        self.loads: dict[str, Load] = {}
        self.states: dict[str, Ref] = {}
        self.contexts: dict[str, Context | None] = {}
        # Contexts that an event names, which so need no entry of their own.
        self.linked: set[str] = set()
        # The context of each call and response. None for an id that was seen with two.
        self.call_contexts: dict[Hashable, str | None] = {}
        self.response_contexts: dict[tuple[str, str | None], str] = {}
        self._known = known

    def add(self, entry: Entry, load: Load, state: Ref | None = None) -> None:
        if self.entries.setdefault(entry.id, entry) is entry:
            self.loads[entry.id] = load
            if state:
                self.states[entry.id] = state

    def context(self, ref: Ref) -> Context | None:
        name = ref.context_id
        if name not in self.contexts:
            try:
                self._known[name] = self._known.get(name) or read_context(self.blobs, ref)
            except Lost as error:
                self.files.report("versioning", f"a request's input is lost: {error}")
            self.contexts[name] = self._known.get(name)
        return self.contexts[name]

    def link(self, ref: Ref | None) -> str | None:
        if ref is None:
            return None
        self.context(ref)
        self.linked.add(ref.context_id)
        return ref.context_id

    def note_call(self, call: Hashable, context: str) -> None:
        self.call_contexts[call] = context if self.call_contexts.get(call, context) == context else None

    def ordered(self) -> Iterator[Entry]:
        """Streams merge by the time of their heads, so a clock that went back never reorders one."""
        queues: defaultdict[Hashable, list[Entry]] = defaultdict(list)
        untimed = []
        for entry in self.entries.values():
            if entry.timestamp is not None:
                queues[entry.agent_id, entry.run_id, entry.stream_id].append(entry)
            elif entry.origin not in ("before", "context") or entry.context_id not in self.linked:
                untimed.append(entry)
        streams = [sorted(queue, key=lambda entry: entry.sequence or 0) for queue in queues.values()]
        yield from heapq.merge(*streams, key=lambda entry: iso_milliseconds(entry.timestamp) or 0)
        yield from untimed
