"""One agent's lines."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count

from ..._model.block import NO_TURN
from ..._model.builder import Builder
from ..._model.entities import CALL_KINDS, Record, Request
from ..._model.model_input import ModelInput
from ..._model.payload import Payload
from ..._storage.lines import Line
from ..prefilter import prefiltered
from .attachments import SAVED_MARK, Attachments
from .content import blocks_of, producer_of, text_of
from .entries import CALLS, Entry, is_local, read_entry
from .history import History
from .inputs import Inputs
from .members import Member
from .parser import TranscriptParser
from .payloads import Source, payload_of, quick_texts

# How many lines past the start of a response a page would rather start at a prompt.
_PATIENCE = 300


class TranscriptStream:
    def __init__(
        self,
        member: Member,
        attachments: Attachments,
        parent: str | None = None,
        label: str | None = None,
        has_sidechains: bool = False,
        title: str | None = None,
    ) -> None:
        self.lines, self.agent, self.parent, self.created = member.lines, member.name, parent, member.created
        self.member, self.label, self._title = member, label, title
        self._attachments, self._has_sidechains = attachments, has_sidechains
        self._image_of = partial(attachments.note_image, self.lines)
        self._inputs = Inputs(self.agent, self._sources, self._image_of)
        # A turn's number is unknown until the top is read.
        self._unnumbered = count(NO_TURN - 2, -1)

    def page_start(self, lines: Iterable[Line]) -> int | None:
        """A prompt, or in a long turn the first line of a response, which only earlier lines can tell."""
        uuids, responses, waiting = set[str | None](), set[str](), set[str | None]()
        step: tuple[int, int] | None = None
        for number, (position, line) in enumerate(lines):
            if step and number > step[0] + _PATIENCE:
                break
            if (entry := self._own(line)) is None:
                continue
            if uuids and entry.uuid not in uuids and _is_prompt(entry):
                return position
            message = entry.message if entry.type == "assistant" else None
            if message and message.id and not is_local(entry):
                if responses and message.id not in responses and not waiting:
                    step = step or (number, position)
                if message.id not in responses:
                    waiting.clear()
                responses.add(message.id)
            if entry.uuid not in uuids:
                waiting.update(block.id for block in blocks_of(entry) if block.type in CALLS)
                waiting.difference_update(block.tool_use_id for block in blocks_of(entry))
            uuids.add(entry.uuid)
        return step[1] if step else None

    def parser(self, builder: Builder, start: int, stop: int | None) -> TranscriptParser:
        builder.label, builder.title = self.label, self._title
        numbers = self._unnumbered if start else count(1)
        return TranscriptParser(builder, self.member, start == 0, numbers, self._has_sidechains)

    def payload(self, entity: Record | Request) -> Payload:
        positions = list(entity.lines)
        if isinstance(entity.note, History):
            request = entity.key if isinstance(entity, Request) else entity.request
            positions = sorted([*positions, *entity.note.more_lines.get(request or "", ())])
        found = self._sources(positions)
        sources = [found[position] for position in dict.fromkeys(positions) if position in found]
        payload = payload_of(entity, sources, self._image_of)
        payload.progress = self._attachments.saved_output(payload.result or "")
        return payload

    def may_hold(self, records: Sequence[Record], needle: str) -> list[bool]:
        return prefiltered(self.lines, records, needle, _is_plain)

    def has_saved_output(self, record: Record) -> bool:
        return _has_saved_output(record)

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        lines = self.lines.lines_at(chain.from_iterable(r.lines for r in records if _is_plain(r)))
        entries = {position: read_entry(line) for position, line in lines.items()}
        for record in records:
            own = [entry for at in record.lines if (entry := entries.get(at)) and entry.message]
            if len(own) == len(record.lines) and _is_plain(record):
                yield quick_texts(record, own)
            else:
                yield self.payload(record).searched(record.kind)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput | None:
        return self._inputs.of(request, attempt or request.attempts)

    def _sources(self, positions: Iterable[int]) -> dict[int, Source]:
        lines = self.lines.lines_at(positions).items()
        return {at: Source(at, line, entry) for at, line in lines if (entry := read_entry(line))}

    def _own(self, line: bytes) -> Entry | None:
        entry = read_entry(line)
        return entry if entry and entry.uuid and not (entry.is_sidechain and self._has_sidechains) else None


def _is_prompt(entry: Entry) -> bool:
    blocks = blocks_of(entry)
    is_said = entry.type == "user" and bool(blocks) and all(block.type != "tool_result" for block in blocks)
    return is_said and producer_of(entry, text_of(blocks)) is None


def _is_plain(record: Record) -> bool:
    """Whether its texts are just the blocks in its lines."""
    note = record.note
    if isinstance(note, History):
        return record.request not in note.more_lines
    return record.kind in CALL_KINDS and not _has_saved_output(record)


def _has_saved_output(record: Record) -> bool:
    return (record.result_preview or "").startswith(SAVED_MARK)
