"""One agent's lines."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from ..._model.builder import Builder
from ..._model.entities import Record, Request
from ..._model.model_input import InputMessage, ModelInput
from ..._model.payload import Payload
from ..._storage.lines import Line
from ..core.context import Context
from ..core.lines import LineAgent
from ..core.messages import Message
from ..core.pictures import Pictures
from ..values import at
from .decoding import messages_of
from .entries import object_of, read_entry
from .members import Member
from .parser import TranscriptParser
from .quoted import unquoted
from .saved_output import saved_output
from .sent import Sent
from .sidechains import ChainLines

# How many lines past the start of a response a page would rather start at a prompt.
_PATIENCE = 300
_NOT_QUOTED = "the text and reasoning of the sub-agent's replies"
_NOT_IN_RESULT = "the sub-agent's task, reasoning and results"


class TranscriptStream(LineAgent):
    never_logged: Sequence[str] = ("the reminders that the harness adds",)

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
        self._sent: dict[Context, Sent] = {}
        if member.is_quoted:
            self.never_logged = (*self.never_logged, _NOT_QUOTED if member.has_steps else _NOT_IN_RESULT)

    def decode(self, line: bytes, is_full: bool) -> Sequence[Message]:
        line = unquoted(line) if self.member.is_quoted else line
        return messages_of(entry, line, is_full) if (entry := read_entry(line)) else ()

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> TranscriptParser:
        builder.label, builder.title = self.label, self._title
        parser = TranscriptParser(builder, context, turn_numbers, self.member, self._has_sidechains)
        self._sent[context] = parser.sent
        return parser

    def parser(self, builder: Builder, start: int, stop: int | None) -> TranscriptParser:
        parser = self.start_parsing(builder, start)
        assert isinstance(parser, TranscriptParser)
        return parser

    def page_start(self, lines: Iterable[Line]) -> int | None:
        """A prompt, or in a long turn the first line of a response, which only earlier lines can tell."""
        uuids, waiting = set[str](), set[str | None]()
        # The size of each response's input.
        responses: dict[str, int | None] = {}
        prompt: int | None = None
        step: tuple[int, int] | None = None
        for number, (position, line) in enumerate(lines):
            if len(responses) > 1 and (prompt or (step and number > step[0] + _PATIENCE)):
                break
            entry = read_entry(line)
            if not (entry and entry.uuid) or (entry.is_sidechain and self._has_sidechains):
                continue
            first = (messages := messages_of(entry, line))[0]
            if uuids and entry.uuid not in uuids and first.role == "user" and first.starts_turn:
                prompt = prompt or position
            if (response := first.response) and (name := response.name):
                if name not in responses:
                    step = step or ((number, position) if responses and not waiting else None)
                    waiting.clear()
                size = response.usage.input_tokens if response.usage else None
                if responses.setdefault(name, size) != size and len(responses) == 1:
                    # Where a relay repeats one id, keys depend on all that came before.
                    return None
            if entry.uuid not in uuids:
                waiting.update(block.id for block in first.blocks if block.type == "call")
                waiting.difference_update(each.call_id for each in messages)
            uuids.add(entry.uuid)
        return prompt or (step[1] if step else None)

    def payload(self, entity: Record | Request) -> Payload:
        if isinstance(entity, Record) and entity.kind in ("user", "context"):
            # What left the queue has its text in the line that put it there.
            entity = structs.replace(entity, lines=tuple(sorted(entity.lines)))
        payload = super().payload(entity)
        payload.progress = saved_output(payload.result or "", self._folders)
        if isinstance(entity, Request) and entity.purpose == "compaction":
            call = self.member.family.model_calls.by_name.get(entity.response_id)
            payload.raw[:0], payload.producer, payload.model = call.raw if call else (), "model", entity.model
        return payload

    def model_input(self, request: Request, attempt: int | None) -> ModelInput | None:
        rebuilt, context = super().model_input(request, attempt), self._context_at(request.lines[0])
        sent = self._sent[context]
        if rebuilt is None or (asked := sent.answered.get(request.lines[0])) is None:
            return rebuilt
        messages, setup = sent.messages(asked, rebuilt.messages, self._blob_at), sent.shapes.get(asked.shape)
        if messages is None or setup is None:
            return rebuilt if context.from_top else None
        return ModelInput(setup.system, messages, list(setup.tools), "recorded", attempt=rebuilt.attempt)

    def has_saved_output(self, record: Record) -> bool:
        """The search for secrets asks this too."""
        return record.lines[-1] in self.member.saved

    def is_plain(self, record: Record) -> bool:
        is_moved = isinstance(self.lines, ChainLines) and self.lines.moved
        return super().is_plain(record) and not self.has_saved_output(record) and not is_moved

    def _blob_at(self, position: int) -> list[InputMessage]:
        if (unit := self.units([position]).get(position)) is None:
            return []
        # What a blob holds beyond the log's own lines is the harness's.
        held = (each for each in unit.messages[1:] if each.is_sent)
        found = [self._inputs.message_of(None, [(position, each)]) for each in held]
        if at(object_of(unit.raw.encode()), "message", "role") == "system":
            return [replace(each, role="system", part="system") for each in found]
        return [replace(each, part="context") if each.part == "user" else each for each in found]
