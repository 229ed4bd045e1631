"""Gives each message of an input the role and the text that Codex sent."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ..._model.model_input import InputMessage
from ..core.inputs import Inputs
from ..core.messages import Place
from ..core.payloads import ImageOf, Unit
from ..values import at, text
from .calls import PIECE


class RolloutInputs(Inputs):
    def __init__(self, units: Callable[[Iterable[int]], dict[int, Unit]], image_of: ImageOf) -> None:
        super().__init__(units, image_of)
        # The keys of the items that a person wrote.
        self.prompts: set[str] = set()

    def _build(self, key: str, group: tuple[Place, ...], units: dict[int, Unit]) -> InputMessage | None:
        if (message := super()._build(key.partition(PIECE)[0], group, units)) is None:
            return None
        if message.role == "assistant":
            pieces = (units[p].messages[n : n + 1] for p, n in group if p in units)
            return replace(message, raw=[each.raw for piece in pieces for each in piece])
        if message.role == "tool" and (output := text(message.raw, "output")):
            # Its row shows what is inside a JSON wrapper.
            return replace(message, text=output, blocks=[{"type": "text", "text": output}])
        if key in self.prompts:
            return replace(message, part="user", name=None)
        return message if at(message.raw, "role") in (None, "user") else replace(message, role="system")
