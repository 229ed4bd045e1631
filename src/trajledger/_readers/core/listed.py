"""An agent whose units are all in memory, as those of a JSON document are."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..._model.builder import Builder
from ..._model.json_text import json_text
from .agent import Agent
from .messages import Message
from .payloads import Unit


class ListedAgent(Agent):
    """A unit's position is its index."""

    _listed: Sequence[tuple[Any, Sequence[Message]]] = ()

    def read(self, units: Sequence[tuple[Any, Sequence[Message]]], builder: Builder) -> None:
        """Each unit is its JSON value, and the messages of a full decoding."""
        self._listed, parser = units, self.start_parsing(builder)
        for builder.position, (_, messages) in enumerate(units):
            parser.read(messages)
        parser.flush()

    def units(self, positions: Iterable[int], is_full: bool = True) -> dict[int, Unit]:
        listed = self._listed
        return {at: Unit(at, json_text(listed[at][0]) if is_full else "", listed[at][1]) for at in positions}
