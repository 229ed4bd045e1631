"""A request's input, which the server stores as it was handed to the model client."""

from collections import Counter, defaultdict
from functools import cache
from typing import Any

from ..._model.model_input import InputMessage, ModelInput, Part, PromptSection, Role
from ..._model.payload import ToolSchema
from ..values import Json, at, fields, items, text
from .messages import calls_of, injected, part_text, reasoning_of, text_of
from .origins import EarlierCalls, Origin

_ROLES: dict[str | None, tuple[Role, Part]] = {
    "user": ("user", "user"),
    "assistant": ("assistant", "reply"),
    "tool": ("tool", "result"),
    "system": ("system", "system"),
}


def model_input(given: Json, assembly: Any, earlier_calls: EarlierCalls) -> ModelInput:
    system, history = text(given, "systemPrompt"), items(given, "history")
    has_history = isinstance(given.get("history"), list)
    return ModelInput(
        system=system,
        messages=list(map(_Messages(history, earlier_calls).next, history)),
        tools=tools_of(given),
        fidelity="recorded" if has_history else "partial",
        missing=[] if has_history else ["the messages"],
        system_sections=verified_sections(system, at(assembly, "trace")),
    )


def tools_of(given: Any) -> list[ToolSchema] | None:
    if not isinstance(at(given, "tools"), list):
        return None
    tools = (tool if text(tool, "name") else fields(tool, "function") for tool in given["tools"])
    return [ToolSchema(text(t, "name") or "", text(t, "description"), t.get("parameters")) for t in tools]


def verified_sections(system: str | None, trace: Any) -> list[PromptSection] | None:
    """The trace says what was meant to be sent. It counts only if it joins to exactly what was."""
    if (at(trace, "selectedPath") or at(trace, "used")) not in ("dynamic", "external"):
        return None
    admitted = {text(section, "id"): section for section in items(trace, "admitted", "sections")}
    ids = items(at(trace, "renderedContext") or at(trace, "rendered"), "sectionIds")
    sections = [
        admitted[name] for name in ids if isinstance(name, str) and text(admitted.get(name), "content")
    ]
    if not sections or "\n".join(section["content"] for section in sections) != system:
        return None
    return [
        PromptSection(
            text(section, "contributorId"),
            text(section, "slot"),
            section["content"] + "\n" * (i < len(sections)),
        )
        for i, section in enumerate(sections, 1)
    ]


class _Messages:
    """Converts a history in order, since a result takes its name from a call before it."""

    def __init__(self, history: list[Any], earlier_calls: EarlierCalls) -> None:
        self._earlier_calls = cache(earlier_calls)
        self._uses = Counter(call.call_id for message in history for call in calls_of(message))
        self._names: defaultdict[str | None, list[str | None]] = defaultdict(list)

    def next(self, message: Any) -> InputMessage:
        said, calls, content = text(message, "role"), calls_of(message), at(message, "content")
        role, part = _ROLES.get(said, ("user", "context"))
        name, key = None if said in _ROLES else said, None
        for call in calls:
            self._names[call.call_id].append(call.name)
        if role == "tool":
            call_id = text(message, "tool_call_id")
            names, origin = self._names[call_id], self._origin(call_id)
            name = text(message, "name") or (names[0] if call_id and len(names) == 1 else None)
            key = origin and origin.call
        elif role == "assistant" and (named := [call.name for call in calls if call.name]):
            origin = self._origin(calls[0].call_id)
            part, name, key = "calls", ", ".join(named), origin and origin.reply
        part, name = injected(at(message, "additional_kwargs")) or (part, name)
        reasoning = reasoning_of(message)
        parts = content if isinstance(content, list) else [text_of(content)]
        blocks: list[Json] = [
            *([{"type": "reasoning", "text": reasoning}] if reasoning else []),
            *(_block(each) for each in parts if each != ""),
            *(
                {"type": "tool_call", "id": c.call_id, "name": c.name, "arguments": c.arguments}
                for c in calls
            ),
        ]
        return InputMessage(role, text_of(content), blocks, key, part, name, message)

    def _origin(self, call_id: str | None) -> Origin | None:
        """An id that recurs is followed only while this input still holds every call that had it."""
        origins, seen = self._earlier_calls(call_id), len(self._names[call_id])
        return origins[seen - 1] if seen and len(origins) == self._uses[call_id] else None


def _block(part: Any) -> Json:
    said = part_text(part)
    return {"type": "other", "value": part} if said is None else {"type": "text", "text": said}
