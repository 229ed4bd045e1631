"""What a report's Conversation needs beyond rows and details."""

from typing import Any

from msgspec.structs import replace

from ..._model.entities import Record
from ..._store.snapshot import Located
from ..._view.conversation.voices import VOICES, is_in_stopped_turn, spoken, stepped_in, voices_of
from ..excerpt import Excerpt, Item


class ReportVoices:
    def __init__(self) -> None:
        self.columns: dict[str, list[str | int]] = {"voice": [], "stopped": []}
        self._is_stopped: dict[object, bool] = {}

    def add(self, found: Located) -> None:
        """Each record, in the order of the index."""
        record, voices = found.entity, self.columns["voice"]
        if (turn := (record.agent, record.run, record.turn)) not in self._is_stopped:
            self._is_stopped[turn] = is_in_stopped_turn(found)
        if self._is_stopped[turn]:
            self.columns["stopped"].append(len(voices))
        voices.append(VOICES[voices_of(found.agent, found.block)[found.block.index[record.key]]])


def said_in(excerpt: Excerpt, item: Item) -> dict[str, Any]:
    """The fields of a record's entry, redacted."""
    assert isinstance(item.entity, Record)
    fields: dict[str, Any] = {}
    text = item.texts.whole.get("text") if item.entity.kind in ("user", "input") else None
    if text and (typed := spoken(item.entity, text)) != text:
        fields["spoken"] = typed
    if person := stepped_in(item.found):
        fields["stepped_in"] = replace(person, words=excerpt.redactor.text(person.words))
    return fields
