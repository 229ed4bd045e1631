"""An agent whose units are all in memory, as those of a JSON document are."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from ..._model.builder import Builder
from ..._model.json_text import json_text
from .agent import Agent
from .messages import Message
from .payloads import Unit


class ListedAgent(Agent):
    """A unit's position is the number of messages before it, so that each message has a place of its own."""

    _listed: Mapping[int, tuple[Any, Sequence[Message]]] = {}

    def read(self, units: Sequence[tuple[Any, Sequence[Message]]], builder: Builder) -> None:
        """Each unit is its JSON value, and the messages of a full decoding."""
        positions = accumulate((len(messages) or 1 for _, messages in units), initial=0)
        self._listed, parser = dict(zip(positions, units, strict=False)), self.start_parsing(builder)
        for builder.position, (_, messages) in self._listed.items():
            parser.read(messages)
        parser.flush()

    def units(self, positions: Iterable[int], is_full: bool = True) -> dict[int, Unit]:
        listed = self._listed
        return {at: Unit(at, json_text(listed[at][0]) if is_full else "", listed[at][1]) for at in positions}
