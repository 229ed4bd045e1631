"""An entry's value and context, read from the folder and masked as an export masks them."""

import re
from typing import Any

from ...values import Json, at
from ..entries import ContextPart, Entry, Lost, entry_line
from .blobs import Ref
from .projection import Projection
from .rows import Held

_SECRET_KEY = re.compile(
    r"api[_-]?key|apitoken|(?:access|refresh)[_-]?token|authorization|password|(?:client)?secret|(?:set-)?cookie",
    re.IGNORECASE,
)


class FolderDetails:
    def __init__(self, projection: Projection, imported: dict[str, Held]) -> None:
        self._blobs, self._loads, self._states = projection.blobs, projection.loads, projection.states
        self._contexts, self._imported = projection.contexts, imported

    def line(self, entry: Entry) -> Json:
        return entry_line(entry) | {"value": self.value(entry)}

    def value(self, entry: Entry) -> Any:
        if entry.id in self._imported:
            return _masked(at(self._imported[entry.id].read(), "value"))
        if entry.kind == "state" and entry.id in self._states:
            return _masked(self._state(entry, self._states[entry.id]))
        if entry.id not in self._loads:
            raise Lost("the imported trajectory lacks this entry's details")
        return _masked(self._loads[entry.id]())

    def context(self, entry: Entry, part: ContextPart) -> Any:
        if entry.id in self._imported:
            return _masked(at(self._imported[entry.id].read(), "context", part))
        context = self._contexts.get(entry.context_id or "")
        if context is None:
            return None
        try:
            if part == "state":
                return _masked(self._state(entry, self._states.get(entry.id, context.state)))
            if part == "assembly":
                return _masked(self._blobs.value(context.assembly, "ContextAssemblyRecord"))
            return _masked(at(self._blobs.value(context.snapshot, "ModelContextSnapshot"), "input"))
        except Lost:
            return None

    def _state(self, entry: Entry, ref: Ref | None) -> Any:
        state = self._blobs.value(ref, "AgentStateSnapshot")
        if at(state, "agentId") != entry.agent_id:
            raise Lost("its state belongs to another agent")
        return state


def _masked(value: Any) -> Any:
    """In place: every value is freshly read."""
    pending = [value]
    while pending:
        each = pending.pop()
        if isinstance(each, dict):
            each.update(dict.fromkeys(filter(_SECRET_KEY.fullmatch, each), "[REDACTED]"))
            pending += each.values()
        elif isinstance(each, list):
            pending += each
    return value
