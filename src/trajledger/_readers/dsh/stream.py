"""One agent's file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ..._model.builder import Builder
from ..._model.entities import CALL_KINDS, Metadata, Record, Request
from ..._model.model_input import ModelInput
from ..._model.payload import Attempt, Payload
from ..._storage.lines import Line, Lines
from ..prefilter import prefiltered
from ..values import string
from .decoding import read_event
from .header import SessionHeader
from .inputs import RequestNote, SurfaceInputs
from .parser import DshParser
from .payloads import raw_text, record_payload, step_payload, texts_of
from .setups import Pages

_LONGEST_BOUNDARY = 1000


class DshStream:
    def __init__(self, lines: Lines, header: SessionHeader, agent: str, parent: str | None) -> None:
        self.lines, self.agent, self.parent, self.created = lines, agent, parent, header.created_at
        self._header, self._pages, self._inputs = header, Pages(), SurfaceInputs(lines)

    def page_start(self, lines: Iterable[Line]) -> int | None:
        for position, line in lines:
            event = read_event(line) if len(line) < _LONGEST_BOUNDARY and b"start" in line else None
            # Without sequence numbers or times, keys and ranges count from the top of the file.
            if event and event.kind in ("turn/start", "step/start") and None not in (event.seq, event.time):
                return position
        return None

    def parser(self, builder: Builder, start: int, stop: int | None) -> DshParser:
        builder.metadata = Metadata(string(self._header.cwd), agent_name="DeepSeek Harness")
        return DshParser(builder, self._header, self._pages, start, stop)

    def payload(self, entity: Record | Request) -> Payload:
        kind = entity.kind if isinstance(entity, Record) else entity.purpose
        pages, note = self._pages, entity.note
        if kind in ("assistant", "generate"):
            payload = step_payload(entity, (line for _, line in self.lines.read(*entity.lines)))
        elif kind in ("event", "system"):
            payload = Payload(raw=[raw_text(self.lines.line_at(position)) for position in entity.lines])
        else:
            payload = record_payload(map(self.lines.line_at, entity.lines))
        if kind == "compaction":
            payload.attempts = [Attempt(entity.start, entity.end, None, entity.status, payload.failure)]
        elif kind == "context" and payload.result is not None:
            payload.text, payload.result = payload.result, None
        # A note is what was in force. A system record, and a call with no line of its own, hold more.
        if kind == "system":
            before, note = note
            payload.previous_setup = None if pages.completed(before) == {"page": 0} else pages.setup(before)
        elif kind in CALL_KINDS and isinstance(note, tuple):
            note, payload.arguments = note
        if note and kind != "event":
            payload.setup = pages.setup(note.in_force if isinstance(note, RequestNote) else note)
        return payload

    def result(self, call: Record) -> str | None:
        """From its last line alone, if all of it is there."""
        text = "" if call.kind == "subtool" else next(texts_of(self.lines.line_at(call.lines[-1])), "")
        return text if len(text) == call.result_chars else self.payload(call).result

    def may_hold(self, records: Sequence[Record], needle: str) -> list[bool]:
        return prefiltered(self.lines, records, needle, _is_plain)

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        lines = self.lines.lines_at(chain.from_iterable(map(_text_lines, filter(_is_plain, records))))
        for record in records:
            if _is_plain(record):
                yield chain.from_iterable(texts_of(lines.get(at, b"")) for at in _text_lines(record))
            else:
                yield self.payload(record).searched(record.kind)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput | None:
        note: RequestNote = request.note
        if note.in_force["page"]:
            return None
        attempt = attempt or len(note.sent)
        summarised = (self.payload(request).replaced or []) if request.purpose == "compaction" else None
        return self._inputs.of(note, attempt, self._pages.setup(note.sent[attempt - 1].in_force), summarised)


def _is_plain(record: Record) -> bool:
    """Whether its texts are just those that `texts_of` finds in its lines."""
    if record.kind == "assistant":
        return record.status == "ok" and len(record.note.sent) == 1
    if record.kind in CALL_KINDS:
        # A call with no line of its own keeps its arguments in its note.
        return not isinstance(record.note, tuple)
    return record.status == "ok" and record.kind not in ("system", "compaction")


def _text_lines(record: Record) -> tuple[int, ...]:
    return record.lines[-1:] if record.kind == "assistant" else record.lines
