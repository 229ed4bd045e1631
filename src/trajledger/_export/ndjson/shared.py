"""Gives a number to what many lines of an export use, so that only the first holds it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from hashlib import blake2b
from typing import Any

import msgspec

from ..._model.model_input import InputMessage, ModelInput, repeated
from ..._model.payload import Setup, ToolSchema
from ..._readers.base import Log
from ..._readers.ndjson import wire
from ..._readers.ndjson.wire import to_wire
from ..redaction import Redactor

# A list of more runs than this is split into shared lists of about half as many.
_MOST_RUNS = 16


class SharedItems:
    """It remembers digests, not content."""

    def __init__(self, log: Log, redactor: Redactor) -> None:
        self._log, self._redactor = log, redactor
        self._new: wire.Shared | None = None
        self._numbers: defaultdict[str, dict[bytes, int]] = defaultdict(dict)
        self._images: set[str] = set()
        # The last input's messages by identity: a reader may hand the same objects to the next request.
        self._recent: dict[int, tuple[int, InputMessage]] = {}
        self._held: list[InputMessage] = []
        self._held_runs: list[tuple[int, int]] = []

    def take_new(self) -> wire.Shared | None:
        new, self._new = self._new, None
        return new

    def setup(self, setup: Setup) -> int:
        return self._number("setups", setup, self._setup)

    def state(self, state: Any) -> int | None:
        return None if state is None else self._number("states", state, self._redactor.value)

    def image(self, image_id: str) -> None:
        if image_id not in self._images:
            self._images.add(image_id)
            if (image := self._log.image(image_id)) is not None:
                self._put("images", image_id, image)

    def input(self, given: ModelInput) -> wire.Input:
        sections = None
        if given.system_sections is not None:
            sections = self._number("sections", given.system_sections, lambda _: self._sections(given))
        return to_wire(
            wire.Input,
            given,
            messages=self._listed(self._runs(given.messages)),
            missing=[self._redactor.text(each) for each in given.missing],
            prompt=self._prompt(given.system),
            sections=sections,
            tools=None if given.tools is None else self._tools(given.tools),
        )

    def _setup(self, setup: Setup) -> wire.Setup:
        return to_wire(
            wire.Setup,
            setup,
            prompt=self._prompt(setup.system),
            prompt_state=setup.system_state,
            tools=self._tools(setup.tools) if setup.tools else None,
            options=self._redactor.value(setup.options),
        )

    def _prompt(self, text: str | None) -> int | None:
        return None if text is None else self._number("prompts", text, self._redactor.text)

    def _sections(self, given: ModelInput) -> list[wire.Section]:
        return [to_wire(wire.Section, each) for each in self._redactor.sections(given) or ()]

    def _tools(self, tools: Iterable[ToolSchema]) -> int:
        return self._number(
            "tools", tools, lambda _: [to_wire(wire.Tool, self._redactor.tool(tool)) for tool in tools]
        )

    def _runs(self, messages: list[InputMessage]) -> list[tuple[int, int]]:
        """Messages are numbered as they appear, so an input is a few runs unless much was rewritten."""
        recent, kept = self._recent, repeated(self._held, messages)
        if not kept:
            self._recent, self._held_runs = {}, []
        runs = self._held_runs
        for each in messages[kept:]:
            number = (
                recent[id(each)][0] if id(each) in recent else self._number("messages", each, self._message)
            )
            self._recent[id(each)] = number, each
            first = runs.pop()[0] if runs and runs[-1][1] == number - 1 else number
            runs.append((first, number))
        self._held = messages
        return runs

    def _message(self, message: InputMessage) -> wire.Message:
        for block in message.blocks:
            if block["type"] == "image":
                self.image(block["id"])
        message = self._redactor.message(message)
        text = None if message.text == wire.text_of(message.blocks) else message.text
        return to_wire(wire.Message, message, text=text)

    def _listed(self, runs: list[tuple[int, int]]) -> wire.MessageList:
        listed: wire.MessageList = [*runs]
        while len(listed) > _MOST_RUNS:
            listed = [self._number("lists", group, list) for group in _groups(listed)]
        return listed

    def _number(self, kind: str, original: Any, written: Callable[[Any], Any]) -> int:
        numbers, digest = self._numbers[kind], blake2b(msgspec.json.encode(original), digest_size=16).digest()
        if digest not in numbers:
            numbers[digest] = len(numbers)
            self._put(kind, numbers[digest], written(original))
        return numbers[digest]

    def _put(self, kind: str, name: int | str, item: Any) -> None:
        self._new = self._new or wire.Shared()
        getattr(self._new, kind)[name] = item


def _groups(listed: wire.MessageList) -> list[wire.MessageList]:
    """Cut by content and not by count, so that a change in one place leaves the other groups as they were."""
    groups: list[wire.MessageList] = [[]]
    for item in listed:
        is_cut = blake2b(repr(item).encode()).digest()[0] % (_MOST_RUNS // 2) == 0
        if len(groups[-1]) >= (2 if is_cut else 4 * _MOST_RUNS):
            groups.append([])
        groups[-1].append(item)
    return groups
