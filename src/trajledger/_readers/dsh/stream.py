"""One agent's file."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from ..._model.builder import Builder
from ..._model.entities import CALL_KINDS, Metadata, Record, Request
from ..._model.model_input import ModelInput
from ..._model.payload import Attempt, Payload, Setup
from ..._storage.lines import Line, Lines
from ..prefilter import prefiltered
from ..values import string
from .decoding import read_event
from .header import SessionHeader
from .inputs import Messages, RequestNote, rebuilt_input
from .pages import Pages
from .parser import DshParser
from .payloads import raw_text, record_payload, step_payload, texts_of
from .prompts import InForce
from .setups import read_setup

_LONGEST_BOUNDARY = 1000
_KEPT_SETUP_LINES = 8


class DshStream:
    def __init__(self, lines: Lines, header: SessionHeader, agent: str, parent: str | None) -> None:
        self.lines, self.agent, self.parent, self.created = lines, agent, parent, header.created_at
        self._header = header
        self._pages, self._messages = Pages(), Messages(lines)
        # Every call's payload wants the same few.
        self._setup_line = lru_cache(_KEPT_SETUP_LINES)(lines.line_at)

    def page_start(self, lines: Iterable[Line]) -> int | None:
        return next((position for position, line in lines if _starts_page(line)), None)

    def parser(self, builder: Builder, start: int, stop: int | None) -> DshParser:
        builder.metadata = Metadata(string(self._header.cwd), agent_name="DeepSeek Harness")
        return DshParser(builder, self._header, self._pages, start, stop)

    def payload(self, entity: Record | Request) -> Payload:
        kind = entity.kind if isinstance(entity, Record) else entity.purpose
        if kind in ("assistant", "generate"):
            payload = step_payload(entity, (line for _, line in self.lines.read(*entity.lines)))
        elif kind in ("event", "system"):
            payload = Payload(raw=[raw_text(self.lines.line_at(position)) for position in entity.lines])
        else:
            payload = record_payload(map(self.lines.line_at, entity.lines))
        if kind == "compaction":
            payload.attempts = [Attempt(entity.start, entity.end, None, entity.status, payload.failure)]
        if kind == "context" and payload.result is not None:
            payload.text, payload.result = payload.result, None
        match entity.note:
            case (InForce() as before, InForce() as after) if kind == "system":
                payload.setup = self._setup(after)
                is_first = self._pages.completed(before) == InForce(0)
                payload.previous_setup = None if is_first else self._setup(before)
            case (InForce() as in_force, str() | None as declared_arguments):
                payload.setup, payload.arguments = self._setup(in_force), declared_arguments
            case (InForce() as in_force) | RequestNote(in_force=in_force):
                payload.setup = self._setup(in_force)
        return payload

    def may_hold(self, records: Sequence[Record], needle: str) -> list[bool]:
        return prefiltered(self.lines, records, needle, _is_plain)

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        lines = self.lines.lines_at(chain.from_iterable(map(_text_lines, filter(_is_plain, records))))
        for record in records:
            if _is_plain(record):
                events = (read_event(lines.get(at, b"")) for at in _text_lines(record))
                yield chain.from_iterable(map(texts_of, events))
            else:
                yield self.payload(record).searched(record.kind)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput | None:
        note: RequestNote = request.note
        if note.in_force.page:
            return None
        attempt = attempt or len(note.sent)
        summarised = (self.payload(request).replaced or []) if request.purpose == "compaction" else None
        return rebuilt_input(
            self._messages, note, attempt, self._setup(note.sent[attempt - 1].in_force), summarised
        )

    def _setup(self, in_force: InForce) -> Setup:
        return read_setup(self._setup_line, self._pages.completed(in_force))


def _is_plain(record: Record) -> bool:
    """Whether its texts are just those that `texts_of` finds in its lines."""
    if record.kind == "assistant":
        return record.status == "ok" and len(record.note.sent) == 1
    if record.kind in CALL_KINDS:
        # A call with no line of its own keeps its arguments in its note.
        return isinstance(record.note, InForce)
    return record.status == "ok" and record.kind not in ("system", "compaction")


def _text_lines(record: Record) -> tuple[int, ...]:
    return record.lines[-1:] if record.kind == "assistant" else record.lines


def _starts_page(line: bytes) -> bool:
    event = read_event(line) if len(line) < _LONGEST_BOUNDARY and b"start" in line else None
    if event is None or event.type not in ("turn/start", "step/start"):
        return False
    # Without sequence numbers or times, keys and ranges count from the top of the file.
    return None not in (event.seq, event.time)
