"""What the streams, journals and steps of one session are projected into, and read back from."""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache, partial
from typing import Any

import msgspec

from ...._model.json_text import TOO_DEEP
from ...._model.text import preview
from ...._model.times import iso_milliseconds
from ...values import Json, at, text
from ..entries import Entry, Index, entry_line
from ..messages import glance_at
from ..trajectory import ContextPart, Lost, Trajectory, value_in
from .blobs import Blobs, Context, Ref
from .files import Files

Load = Callable[[], Any]

_SECRET_KEY = re.compile(
    r"api[_-]?key|apitoken|(?:access|refresh)[_-]?token|authorization|password|(?:client)?secret|(?:set-)?cookie",
    re.IGNORECASE,
)
_is_secret = lru_cache(maxsize=1024)(_SECRET_KEY.fullmatch)


class Projection(Trajectory):
    def __init__(self, files: Files, index: Index, known: dict[str, Context]) -> None:
        """`known` lasts from one reading to the next: a blob never changes."""
        super().__init__(str(files.root), index)
        self.files, self.blobs = files, Blobs(files)
        self._entries: dict[str, Entry] = {}
        # By entry: the way to its value, its own state, and the way to its details if it was imported.
        self._loads: dict[str, Load] = {}
        self._states: dict[str, Ref] = {}
        self._imported: dict[str, Load] = {}
        self.contexts: dict[str, Context | None] = {}
        # Contexts that an event names, which so need no entry of their own.
        self._linked: set[str] = set()
        # The context of each call and response. None for an id that was seen with two.
        self.call_contexts: dict[Hashable, str | None] = {}
        self.response_contexts: dict[tuple[str, str | None], str] = {}
        self._known = known

    def add(self, entry: Entry, load: Load, state: Ref | None = None) -> None:
        if self._entries.setdefault(entry.id, entry) is entry:
            self._loads[entry.id] = load
            if state:
                self._states[entry.id] = state

    def load_context(self, ref: Ref) -> Context | None:
        name = ref.context_id
        if name not in self.contexts:
            try:
                self._known[name] = self._known.get(name) or self.blobs.context(ref)
            except Lost as error:
                self.files.report("versioning", f"a request's input is lost: {error}")
            self.contexts[name] = self._known.get(name)
        return self.contexts[name]

    def link(self, ref: Ref | None) -> str | None:
        if ref is None:
            return None
        self.load_context(ref)
        self._linked.add(ref.context_id)
        return ref.context_id

    def note_call(self, call: Hashable, context: str) -> None:
        self.call_contexts[call] = context if self.call_contexts.get(call, context) == context else None

    def ordered(self) -> Iterator[Entry]:
        """Streams merge by the time of their heads, so a clock that went back never reorders one."""
        queues: defaultdict[Hashable, list[Entry]] = defaultdict(list)
        untimed = []
        for entry in self._entries.values():
            if entry.timestamp is not None:
                queues[entry.agent_id, entry.run_id, entry.stream_id].append(entry)
            elif entry.origin not in ("before", "context") or entry.context_id not in self._linked:
                untimed.append(entry)
        streams = [sorted(queue, key=lambda entry: entry.sequence or 0) for queue in queues.values()]
        yield from heapq.merge(*streams, key=lambda entry: iso_milliseconds(entry.timestamp) or 0)
        yield from untimed

    def summarise(self, imported: Json) -> None:
        """Reads each entry of the finished index once. `imported` has the ready-made details, by entry."""
        self._imported = {name: held(detail) for name, detail in imported.items()}
        for entry in self.index.entries.values():
            if (name := entry.context_id) and name not in self.inputs:
                if context := self.contexts.get(name):
                    self.inputs[name] = context.glance, entry
                elif given := at(imported, entry.id, "context", "input"):
                    self.inputs[name] = glance_at(msgspec.json.encode(given)), entry
            try:
                if entry.needs_value:
                    self.keep(entry, self._value(entry))
            except (Lost, RecursionError) as error:
                self.lose(entry, cause := str(error) if isinstance(error, Lost) else TOO_DEEP)
                self.files.report("versioning", f"{preview(entry.id)} has lost its content: {cause}")

    def line(self, entry: Entry) -> Json:
        return entry_line(entry) | {"value": self._value(entry)}

    def _value(self, entry: Entry) -> Any:
        if entry.id in self._imported:
            return _masked(at(self._imported[entry.id](), "value"))
        if entry.kind == "state" and entry.id in self._states:
            return _masked(self._state(entry, self._states[entry.id]))
        if entry.id not in self._loads:
            raise Lost("the imported trajectory lacks this entry's details")
        return _masked(self._loads[entry.id]())

    def context(self, entry: Entry, part: ContextPart) -> Any:
        if entry.id in self._imported:
            return _masked(at(self._imported[entry.id](), "context", part))
        context = self.contexts.get(entry.context_id or "")
        if context is None:
            return None
        try:
            if part == "state":
                return _masked(self._state(entry, self._states.get(entry.id, context.state)))
            if part == "assembly":
                return _masked(self.blobs.value(context.assembly, "ContextAssemblyRecord"))
            return _masked(at(self.blobs.value(context.snapshot, "ModelContextSnapshot"), "input"))
        except Lost:
            return None

    def _state(self, entry: Entry, ref: Ref | None) -> Any:
        state = self.blobs.value(ref, "AgentStateSnapshot")
        if at(state, "agentId") != entry.agent_id:
            raise Lost("its state belongs to another agent")
        return state


def _masked(value: Any) -> Any:
    """As an export masks it. In place: every value is freshly read."""
    pending = [value]
    while pending:
        each = pending.pop()
        if isinstance(each, dict):
            each.update(dict.fromkeys(filter(_is_secret, each), "[REDACTED]"))
            pending += each.values()
        elif isinstance(each, list):
            pending += each
    return value


def held(value: Any) -> Load:
    """For a row of a document that the server rewrites whole, so that no position lasts."""
    return partial(value_in, msgspec.json.encode(value))


def kind_of(name: str, event: Any) -> str:
    step_kind = at(event, "step", "kind")
    if name in ("context.captured", "model.completed"):
        return "input" if name == "context.captured" else "output"
    if "thinking" in name or "thinking" in (at(event, "kind"), step_kind):
        return "thinking"
    if "mcp" in name:
        return "mcp"
    if "tool" in name or step_kind == "tool":
        call = at(event, "trace") or at(event, "call") or at(event, "step", "toolTrace")
        return "mcp" if at(call, "mcp") or (text(call, "name") or "").startswith("mcp") else "tool"
    if "assistant" in name or name in ("model_delta", "text_delta") or step_kind == "assistant":
        return "output"
    return "state" if "state" in name or "plan" in name or "phase" in name else "lifecycle"
