"""Model inputs for a report. Each message is stored once, however many requests saw it."""

import hashlib
from dataclasses import replace
from math import isqrt
from typing import Any

import msgspec

from ..._analysis.compare.alignment import common_start
from ..._model.json_text import json_text
from ..._model.model_input import InputMessage, ModelInput, repeated
from ..._model.payload import Image
from ..._readers.file_copies import without_file_copies
from ..._store.snapshot import Located
from ..._view.inputs import Inputs, body_of, part_of, setup_of
from ..._view.texts import Texts
from ..excerpt import Excerpt
from .chunks import Chunks


class ReportInputs:
    def __init__(self, excerpt: Excerpt, chunks: Chunks) -> None:
        self.images: list[Image] = []
        self._excerpt, self._chunks, self._inputs = excerpt, chunks, Inputs()
        self._messages: dict[bytes, int] = {}
        self._last: tuple[list[InputMessage], list[int]] = [], []
        self._base: list[int] = []
        self._base_number: int | None = None
        self._setup: tuple[object, dict[str, Any]] = (None, {})

    def of(self, found: Located) -> list[dict[str, Any]]:
        last = self._inputs.given(found, None)
        attempts = (self._inputs.given(found, number) for number in (last.distinct_attempts if last else ()))
        return [self._stored(found, given) for given in attempts if given]

    def _stored(self, found: Located, given: ModelInput) -> dict[str, Any]:
        previous, is_new = self._inputs.compared(self._excerpt.snapshot, found, given)
        previous = previous if previous and previous.request.key in self._excerpt.keys else None
        first_new = is_new.index(True) if previous and True in is_new else len(is_new)
        numbers, keeps = self._numbers(given), len(self._base)
        if numbers[:keeps] != self._base:
            keeps = common_start(numbers, self._base)
        # Longer tails would repeat too much, and shorter ones make too many bases.
        if len(numbers) - keeps > 16 + 2 * isqrt(len(numbers)):
            self._base, self._base_number, keeps = numbers, self._chunks.share(numbers), len(numbers)
        return {
            "fidelity": given.fidelity,
            "missing": given.missing,
            "attempt": given.attempt,
            "distinct_attempts": given.distinct_attempts,
            **self._packed_setup(given),
            "base": self._base_number,
            "keeps": keeps,
            "adds": numbers[keeps:],
            "fresh": [i for i in range(first_new, len(is_new)) if is_new[i]],
            "previous": self._chunks.packed(previous, Texts()),
        }

    def _packed_setup(self, given: ModelInput) -> dict[str, Any]:
        setup = given.system, given.system_sections, given.tools
        if setup != self._setup[0]:
            texts, chunks = Texts(), self._chunks
            redacted = self._excerpt.redactor.model_input(replace(given, messages=[]))
            system, tools = (chunks.packed(part, texts) for part in setup_of(redacted, texts))
            shared = {"system": {"#": chunks.share(system)}, "tools": tools and {"#": chunks.share(tools)}}
            self._setup = setup, shared | {"has_sources": redacted.system_sections is not None}
        return self._setup[1]

    def _numbers(self, given: ModelInput) -> list[int]:
        messages, numbers = self._last
        kept = repeated(messages, given.messages)
        numbers = numbers[:kept] + [self._number(given, message) for message in given.messages[kept:]]
        self._last = given.messages, numbers
        return numbers

    def _number(self, given: ModelInput, message: InputMessage) -> int:
        digest = hashlib.blake2b(msgspec.json.encode([message.key, message.raw]), digest_size=16).digest()
        if digest not in self._messages:
            text, content, raw = without_file_copies([message.text, message.blocks, message.raw])
            message = replace(message, text=text, blocks=content, raw=raw)
            alone = replace(given, system=None, system_sections=None, tools=None, messages=[message])
            alone, texts = self._excerpt.redactor.model_input(alone), Texts()
            part = msgspec.structs.asdict(part_of(alone.messages[0], False))
            blocks = body_of(alone, 0, texts).blocks
            del part["is_new"]
            self.images += [block.image for block in blocks if block.image]
            self._messages[digest] = self._chunks.share(
                part
                | {
                    "key": message.key if message.key in self._excerpt.keys else None,
                    "body": self._chunks.packed(blocks, texts),
                    "raw": json_text(alone.messages[0].raw),
                }
            )
        return self._messages[digest]
