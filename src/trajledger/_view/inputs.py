"""A request's input for the inspector: an outline at once, and the messages on demand."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, Literal

import msgspec

from .._errors import TrajledgerError
from .._model.entities import Record, Request
from .._model.json_text import argument_texts, json_text
from .._model.model_input import InputMessage, ModelInput, PromptSection, repeated
from .._model.payload import Image
from .._model.text import preview, without_escapes
from .._store.full_text import Query
from .._store.snapshot import Located, Snapshot
from .links import request_link
from .protocol.detail import ToolSchema
from .protocol.inputs import (
    Comparison,
    Difference,
    Input,
    InputBlock,
    InputBodiesCall,
    InputBody,
    InputHitsCall,
    InputPart,
    SystemSection,
)
from .texts import Texts

INPUT_PATH = "input/"
_MOST_BODIES = 200
# The one on show, the one before it, and one step away from those.
_REMEMBERED = 3


class Inputs:
    def __init__(self) -> None:
        self._recent: list[tuple[Record | Request, int, ModelInput]] = []

    def outline(self, snapshot: Snapshot, key: str, attempt: int | None) -> Input | None:
        found = _request(snapshot, key)
        given = self.given(found, attempt)
        if given is None:
            return None
        previous, is_new = self.compared(snapshot, found, given)
        system, tools = setup_of(given, Texts())
        return Input(
            fidelity=given.fidelity,
            missing=given.missing,
            attempt=given.attempt,
            distinct_attempts=list(given.distinct_attempts),
            system=system,
            has_sources=given.system_sections is not None,
            tools=tools,
            parts=list(map(part_of, given.messages, is_new)),
            previous=previous,
        )

    def bodies(self, snapshot: Snapshot, call: InputBodiesCall) -> list[InputBody]:
        given = self._required(snapshot, call.key, call.attempt)
        indexes = range(len(given.messages))[call.start : call.start + min(call.count, _MOST_BODIES)]
        return [body_of(given, index, Texts()) for index in indexes]

    def hits(self, snapshot: Snapshot, call: InputHitsCall) -> list[int]:
        given, query = self._required(snapshot, call.key, call.attempt), Query(call.query, call.regex)
        entries = [*([section.text] for section in _sections(given)), *map(_searched, given.messages)]
        return [
            index
            for index, texts in enumerate(entries)
            if any(map(query.span_in, map(without_escapes, texts)))
        ]

    def text(self, snapshot: Snapshot, key: str, path: str) -> str:
        attempt, place, *rest = path.removeprefix(INPUT_PATH).split("/")
        given, texts = self._required(snapshot, key, int(attempt)), Texts()
        if rest == ["raw"]:
            return json_text(given.messages[int(place)].raw)
        if place.isdigit():
            body_of(given, int(place), texts)
        else:
            setup_of(given, texts)
        return texts.whole[path]

    def _required(self, snapshot: Snapshot, key: str, attempt: int) -> ModelInput:
        given = self.given(_request(snapshot, key), attempt)
        if given is None:
            raise TrajledgerError("This input needs history that is not loaded.")
        return given

    def given(self, found: Located, attempt: int | None) -> ModelInput | None:
        entity, recent = found.entity, self._recent
        number = attempt or (entity.attempts if isinstance(entity, Request) else 1)
        given = next((known for old, at, known in recent if old is entity and at == number), None)
        if given is None and (given := found.model_input(number)):
            self._recent = [(entity, number, given), *recent[: _REMEMBERED - 1]]
        return given

    def compared(
        self, snapshot: Snapshot, found: Located, given: ModelInput
    ) -> tuple[Comparison | None, list[bool]]:
        attempt = next(iter([n for n in given.distinct_attempts if n <= given.attempt][-2:-1]), None)
        earlier = found if attempt else _previous_request(found)
        before = self.given(earlier, attempt or _attempt_before(earlier, found)) if earlier else None
        if earlier is None or before is None:
            return None, [False] * len(given.messages)
        same = repeated(before.messages, given.messages)
        old, new = ([_identity(message) for message in each.messages[same:]] for each in (before, given))
        unmatched, is_new = Counter(old), [False] * same
        for message in new:
            is_new.append(not unmatched[message])
            unmatched[message] -= not is_new[-1]
        system_changed, tools_changed = before.system != given.system, before.tools != given.tools
        index = next((i for i, (a, b) in enumerate(zip_longest(old, new), same) if a != b), None)
        place: Literal["system", "tools", "message", "appended", "none"]
        if system_changed or tools_changed:
            place, index = "system" if system_changed else "tools", None
        else:
            place = "none" if index is None else "appended" if index == same + len(old) else "message"
        link = request_link(snapshot, earlier)
        return Comparison(
            link, attempt, system_changed, tools_changed, unmatched.total(), Difference(place, index)
        ), is_new


def _request(snapshot: Snapshot, key: str) -> Located:
    """A record stands for its request, so that an input record can show what it recorded."""
    found = snapshot.locate(key)
    if isinstance(found.entity, Record) and found.entity.request:
        return snapshot.locate(found.entity.request)
    return found


def _previous_request(found: Located) -> Located | None:
    """The one before that asked for a reply: a compaction's input is no step of the conversation."""
    for number in range(found.block_number, -1, -1):
        block = found.agent.blocks[number]
        for request in reversed(block.requests[: block.request_index.get(found.entity.key)]):
            if request.purpose == "generate":
                return Located(found.agent, number, request)
    return None


def _attempt_before(earlier: Located, later: Located) -> int | None:
    """None for the last. A compaction can come between two attempts of the request before it."""
    start, end = later.entity.start, earlier.entity.end
    if start is None or (end is not None and end <= start):
        return None
    ends = [attempt.end for attempt in earlier.payload().attempts]
    return sum(end is not None and end <= start for end in ends) or None


def _identity(message: InputMessage) -> bytes:
    return msgspec.json.encode([message.role, message.name, message.blocks])


def part_of(message: InputMessage, is_new: bool) -> InputPart:
    texts = [_content(block) or "" for block in message.blocks]
    shown = preview(message.text or next(filter(None, texts), ""))
    name = message.name and preview(message.name)
    return InputPart(message.role, message.part, name, shown, sum(map(len, texts)), message.key, is_new)


def _content(block: dict[str, Any]) -> str | None:
    return json_text(block["value"]) if "value" in block else block.get("text", block.get("arguments"))


def _searched(message: InputMessage) -> Iterator[str]:
    for block in message.blocks:
        text = _content(block) or ""
        yield from argument_texts(text) if block["type"] == "tool_call" else [text]


def _sections(given: ModelInput) -> Sequence[PromptSection]:
    return given.system_sections or (
        [] if given.system is None else [PromptSection(None, None, given.system)]
    )


def setup_of(given: ModelInput, texts: Texts) -> tuple[list[SystemSection], list[ToolSchema] | None]:
    path = f"{INPUT_PATH}{given.attempt}"
    system = [
        SystemSection(section.source, section.slot, texts.required(f"{path}/system/{i}", section.text))
        for i, section in enumerate(_sections(given))
    ]
    tools = [texts.schema(f"{path}/tools/{i}", tool) for i, tool in enumerate(given.tools or ())]
    return system, None if given.tools is None else tools


def body_of(given: ModelInput, index: int, texts: Texts) -> InputBody:
    path = f"{INPUT_PATH}{given.attempt}/{index}"
    blocks = [
        InputBlock(
            type=block["type"],
            name=block.get("name"),
            text=texts.text(f"{path}/{i}", _content(block)),
            image=msgspec.convert(block, Image) if block["type"] == "image" else None,
        )
        for i, block in enumerate(given.messages[index].blocks)
    ]
    return InputBody(blocks, f"{path}/raw")
