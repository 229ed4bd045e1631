"""Finds the run events that a legacy segment repeats. Equal ids and equal content decide, never time."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from typing import Any, NamedTuple

from ...values import at, fields, text
from ..content import call_part
from .blobs import Ref
from .events import Event
from .rows import Held, held


class Link(NamedTuple):
    """What a run event gains from the segment event that it stands for."""

    context: str
    arguments: Held | None


class Duplicates:
    def __init__(self, events: list[Event]) -> None:
        self.links: dict[str, Link] = {}
        self._events = events

    def has_text(self, agent: str, delta: Any) -> bool:
        channel = "assistant.thinking.delta" if delta.get("kind") == "thinking" else "assistant.delta"
        pieces = self._by_id.get((agent, channel, text(delta, "responseId")))
        return bool(pieces) and "".join(text(p.read(), "delta") or "" for p in pieces or ()) == delta["delta"]

    def twin(self, agent: str, session_run: str | None, context: Ref, event: Any) -> Event | None:
        """The one run event that says what this start or end of a call says. It is linked."""
        call = fields(event, "call")

        def in_scope(name: str) -> list[Event]:
            return [
                each
                for scope in (context.digest, session_run)
                for each in self._by_id.get((agent, name, text(call, "id"), scope), ())
                if name == "tool.output" or each.label == call.get("name")
            ]

        twins = [e for e in in_scope("tool.started") if _arguments(e) in (None, call.get("args") or {})]
        if len(twins) == 1 and event["type"] == "tool_execution_end":
            chunks = [call_part("output", output.read()).result for output in in_scope("tool.output")]
            output = "".join(filter(None, chunks)) if any(chunk is not None for chunk in chunks) else None
            twins = [end for end in in_scope("tool.completed") if _ends_alike(end, output, event)]
        if len(twins) != 1:
            return None
        link = Link(context.context_id, held(call["args"]) if call.get("args") is not None else None)
        return twins[0] if self.links.setdefault(twins[0].id, link).context == link.context else None

    @cached_property
    def _by_id(self) -> dict[Hashable, list[Event]]:
        found: defaultdict[Hashable, list[Event]] = defaultdict(list)
        for event in self._events:
            if event.call_id:
                scope = event.context.digest if event.context else event.session_run
                found[event.agent, event.type, event.call_id, scope].append(event)
            elif event.response_id:
                found[event.agent, event.type, event.response_id].append(event)
        return found


def _arguments(start: Event) -> Any:
    event = start.read()
    return at(event.get("trace") or event.get("step"), "args")


def _ends_alike(end: Event, output: str | None, event: Any) -> bool:
    part = call_part("end", end.read())
    said = (part.status != "ok", part.details, output if part.result is None else part.result)
    return said == (bool(event.get("isError")), event.get("details"), event.get("content"))
