"""A request's input, which the server stores as it was handed to the model client."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ..._model.block import Block
from ..._model.entities import Request
from ..._model.model_input import InputMessage, ModelInput, Part, PromptSection, Role
from ..._model.payload import ToolSchema
from ..core.dialects import tool_schemas
from ..core.messages import text_of
from ..core.recorded import plain
from ..values import Json, at, items, text
from .messages import blocks_in, injected

_ROLES: dict[str | None, tuple[Role, Part]] = {
    "user": ("user", "user"),
    "assistant": ("assistant", "reply"),
    "tool": ("tool", "result"),
    "system": ("system", "system"),
}


class Inputs:
    """Only call ids tie an input's messages to the records that they came from."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        requests = {request.key: request for block in blocks for request in block.requests}
        self._ranks = {key: rank for rank, key in enumerate(requests)}
        # By id, oldest first: the rank of the call's request, and the keys of the call and of its reply.
        self._calls: defaultdict[str | None, list[tuple[int, str, str | None]]] = defaultdict(list)
        rank = -1
        for record in (record for block in blocks for record in block.records):
            rank = self._ranks.get(record.request or "", rank)
            if record.call_id and record.kind != "subtool":
                request = requests.get(record.request or "")
                self._calls[record.call_id].append((rank, record.key, request.result if request else None))

    def of(self, request: Request, given: Json, assembly: Any) -> ModelInput:
        system, has_history = text(given, "systemPrompt"), isinstance(given.get("history"), list)
        return ModelInput(
            system=system,
            messages=list(self._messages(items(given, "history"), self._ranks[request.key])),
            tools=tools_of(given),
            fidelity="recorded" if has_history else "partial",
            missing=[] if has_history else ["the messages"],
            system_sections=_verified_sections(system, at(assembly, "trace")),
        )

    def _messages(self, history: list[Any], rank: int) -> Iterator[InputMessage]:
        """In order, since a result takes its name from a call before it."""
        contents = list(map(blocks_in, history))
        uses = Counter(block.id for blocks in contents for block in blocks if block.type == "call")
        earlier = {call_id: [it for it in self._calls.get(call_id, ()) if it[0] < rank] for call_id in uses}
        names: defaultdict[str | None, list[str | None]] = defaultdict(list)
        call_keys: dict[str | None, str] = {}
        reply_keys: dict[str | None, str | None] = {}
        for message, blocks in zip(history, contents, strict=True):
            said, calls = text(message, "role"), [block for block in blocks if block.type == "call"]
            role, part = _ROLES.get(said, ("user", "context"))
            name, key = None if said in _ROLES else said, None
            for call in calls:
                # An id that recurs is followed only while this input still holds every call that had it.
                if len(earlier[call.id]) == uses[call.id]:
                    _, call_keys[call.id], reply_keys[call.id] = earlier[call.id][len(names[call.id])]
                names[call.id].append(call.name)
            if role == "tool":
                own = names[call_id := text(message, "tool_call_id")]
                name = text(message, "name") or (own[0] if call_id and len(own) == 1 else None)
                key = call_keys.get(call_id)
            elif role == "assistant" and (named := [call.name for call in calls if call.name]):
                part, name, key = "calls", ", ".join(named), reply_keys.get(calls[0].id)
            part, name = injected(at(message, "additional_kwargs")) or (part, name)
            yield InputMessage(role, text_of(blocks), list(map(plain, blocks)), key, part, name, message)


def tools_of(given: Any) -> list[ToolSchema] | None:
    return tool_schemas(given["tools"]) if isinstance(at(given, "tools"), list) else None


def _verified_sections(system: str | None, trace: Any) -> list[PromptSection] | None:
    """The trace says what was meant to be sent. It counts only if it joins to exactly what was."""
    if (at(trace, "selectedPath") or at(trace, "used")) not in ("dynamic", "external"):
        return None
    admitted = {text(section, "id"): section for section in items(trace, "admitted", "sections")}
    ids = items(at(trace, "renderedContext") or at(trace, "rendered"), "sectionIds")
    listed = (admitted.get(name) for name in ids if isinstance(name, str))
    sections = [section for section in listed if section and text(section, "content")]
    if not sections or "\n".join(section["content"] for section in sections) != system:
        return None
    texts = [*(section["content"] + "\n" for section in sections[:-1]), sections[-1]["content"]]
    pairs = zip(sections, texts, strict=True)
    return [PromptSection(text(each, "contributorId"), text(each, "slot"), said) for each, said in pairs]
