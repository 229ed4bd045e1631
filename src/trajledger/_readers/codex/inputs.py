"""Gives each message of an input the role and the text that Codex sent."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ..._model.model_input import InputMessage
from ..core.inputs import Inputs
from ..core.messages import Message
from ..core.payloads import ImageOf, Unit
from ..values import at, text
from .calls import PIECE


class RolloutInputs(Inputs):
    def __init__(self, units: Callable[[Iterable[int]], dict[int, Unit]], image_of: ImageOf) -> None:
        super().__init__(units, image_of)
        # The keys of the items that a person wrote.
        self.prompts: set[str] = set()

    def message_of(self, key: str | None, pieces: list[tuple[int, Message]]) -> InputMessage:
        message = super().message_of(key and key.partition(PIECE)[0], pieces)
        if message.role == "assistant":
            return replace(message, raw=[piece.raw for _, piece in pieces])
        if message.role == "tool" and (output := text(message.raw, "output")):
            # Its row shows what is inside a JSON wrapper.
            return replace(message, text=output, blocks=[{"type": "text", "text": output}])
        if key in self.prompts:
            return replace(message, part="user", name=None)
        return message if at(message.raw, "role") in (None, "user") else replace(message, role="system")
