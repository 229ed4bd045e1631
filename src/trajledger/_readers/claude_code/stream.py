"""One agent's lines."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..._model.builder import Builder
from ..._model.entities import Record, Request
from ..._model.payload import Payload
from ..._storage.lines import Line
from ..core.context import Context
from ..core.lines import LineAgent
from ..core.messages import Message
from ..core.pictures import Pictures
from .decoding import messages_of
from .entries import read_entry
from .members import Member
from .parser import TranscriptParser
from .saved_output import SAVED_MARK, saved_output

# How many lines past the start of a response a page would rather start at a prompt.
_PATIENCE = 300


class TranscriptStream(LineAgent):
    never_logged = ("the reminders that the harness adds",)

    def __init__(
        self,
        member: Member,
        pictures: Pictures,
        folders: Sequence[Path],
        parent: str | None = None,
        label: str | None = None,
        has_sidechains: bool = False,
        title: str | None = None,
    ) -> None:
        super().__init__(member.lines, pictures, member.name, parent, member.created)
        self.member, self.label, self._title = member, label, title
        self._folders, self._has_sidechains = folders, has_sidechains

    def decode(self, line: bytes, is_full: bool) -> Sequence[Message]:
        return messages_of(entry, line, is_full) if (entry := read_entry(line)) else ()

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> TranscriptParser:
        builder.label, builder.title = self.label, self._title
        return TranscriptParser(builder, context, turn_numbers, self.member, self._has_sidechains)

    def parser(self, builder: Builder, start: int, stop: int | None) -> TranscriptParser:
        parser = self.start_parsing(builder, start)
        assert isinstance(parser, TranscriptParser)
        return parser

    def page_start(self, lines: Iterable[Line]) -> int | None:
        """A prompt, or in a long turn the first line of a response, which only earlier lines can tell."""
        uuids, responses, waiting = set[str](), set[str](), set[str | None]()
        step: tuple[int, int] | None = None
        for number, (position, line) in enumerate(lines):
            if step and number > step[0] + _PATIENCE:
                break
            entry = read_entry(line)
            if not (entry and entry.uuid) or (entry.is_sidechain and self._has_sidechains):
                continue
            first = (messages := messages_of(entry, line))[0]
            if uuids and entry.uuid not in uuids and first.role == "user" and first.starts_turn:
                return position
            if (name := first.response and first.response.name) and name not in responses:
                step = step or ((number, position) if responses and not waiting else None)
                waiting.clear()
                responses.add(name)
            if entry.uuid not in uuids:
                waiting.update(block.id for block in first.blocks if block.type == "call")
                waiting.difference_update(each.call_id for each in messages)
            uuids.add(entry.uuid)
        return step[1] if step else None

    def payload(self, entity: Record | Request) -> Payload:
        payload = super().payload(entity)
        payload.progress = saved_output(payload.result or "", self._folders)
        return payload

    def has_saved_output(self, record: Record) -> bool:
        return (record.result_preview or "").startswith(SAVED_MARK)

    def is_plain(self, record: Record) -> bool:
        return super().is_plain(record) and not self.has_saved_output(record)
