"""One thread's rollout, which is several files once it was reverted."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ..._model.builder import Builder
from ..._model.entities import Record, Request
from ..._model.model_input import Fidelity, InputMessage, ModelInput
from ..._model.payload import Payload
from ..._model.times import iso_milliseconds
from ..._storage.lines import Line, Lines
from ..base import Parser
from ..core.context import Context
from ..core.lines import LineAgent
from ..core.messages import Message, Place, text_of
from ..core.payloads import payload_of
from ..core.pictures import Pictures
from ..head import first_line
from ..values import Json
from .decoding import ASKS_ASYNC, IMAGE_TAGS, late_answers, line_or_none, messages_of, read_line
from .header import Header, first_prompt
from .inheritance import Inheritance
from .inputs import RolloutInputs
from .joined import FILE_BITS, JoinedLines, joined
from .parser import ELSEWHERE, RolloutParser

_RECALLED_BYTES = 2**17
# Besides the model's own items.
_OPENERS = ("task_started", "turn_context", "agent_message", "agent_reasoning", "Reasoning", "AgentMessage")


@dataclass(frozen=True)
class Relatives:
    """What a stream may ask of the rollouts around it."""

    history_of: Callable[[str], Container[object] | None]
    # The context that a header's `history_base` points at.
    base_of: Callable[[Header], list[InputMessage] | None]
    name_of: Callable[[str], str | None]
    pictures: Pictures


class CodexStream(LineAgent):
    def __init__(
        self, files: Sequence[tuple[Header, Lines]], agent: str, parent: str | None, relatives: Relatives
    ) -> None:
        self.headers, self._header, self._relatives = [header for header, _ in files], files[0][0], relatives
        lines = joined([lines for _, lines in files])
        super().__init__(lines, relatives.pictures, agent, parent, self._header.created)
        self._inputs = inputs = RolloutInputs(self.units, self._image_of)
        self._prompts, self.metadata = inputs.prompts, self._header.metadata

    def decode(self, line: bytes, is_full: bool) -> Sequence[Message]:
        return messages_of(read_line(line))

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> RolloutParser:
        copy = Inheritance(self._header, self.lines, self._relatives.history_of)
        return RolloutParser(builder, context, turn_numbers, self._prompts, copy)

    def parser(self, builder: Builder, start: int, stop: int | None) -> Parser:
        parser = self.start_parsing(builder, start)
        assert isinstance(parser, RolloutParser)
        if start:
            builder.title, near = self._title, self.lines.back(start, _RECALLED_BYTES)
            parser.follow_copy(data for _, data in self.lines.read(0, start - 1))
            for change in (each.setup for each in self._decoded(first_line(self.lines), False) if each.setup):
                parser.context.setups.change(Place(-1, 1), change)
            for _, data in () if near is None else self.lines.read(near, start - 1):
                parser.recall(data)
        return _Files(self, parser, start, partial(self._relatives.name_of, self._header.id))

    def page_start(self, lines: Iterable[Line]) -> int | None:
        """A turn's start, or the first line of the response after a tool's output.

        Keys are made from times, so a page never starts among the lines of one millisecond.
        """
        last, after_output = None, False
        for position, line in ((at, line) for at, data in lines if (line := line_or_none(data))):
            time, message = iso_milliseconds(line.timestamp), messages_of(line)[0]
            name = message.preview if line.name == "item_completed" else line.name
            if message.role == "tool":
                after_output = True
            elif message.is_part if message.role == "assistant" else name in _OPENERS and not message.blocks:
                if last and time and time > last and (after_output or name == "task_started"):
                    return position
                after_output = False
            last = time
        return None

    def payload(self, entity: Record | Request) -> Payload:
        payload = super().payload(entity)
        if payload.text and payload.images and payload.producer != "model":
            payload.text = IMAGE_TAGS.sub("", payload.text).strip("\n")
        if isinstance(entity, Record) and entity.name == ASKS_ASYNC:
            payload.meta = self._answers_to(entity)
        return payload

    def former_keys(self, records: Iterable[Record]) -> dict[str, str]:
        """In forked and joined rollouts, a count may have been taken for a request, or for a repeat."""
        found = {}
        for record in records:
            if record.kind == "event":
                found[f"{record.key.partition('/')[2]}/request"] = record.key
            elif record.request and not record.inherited:
                found[record.request.partition("/")[2].removesuffix("/request")] = record.request
        return found

    def is_plain(self, record: Record) -> bool:
        """A failure is told in our own words, and a prompt may be in force since an earlier line."""
        return record.status != "error" and record.kind != "system"

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        units = self.units((at for each in records if each.kind != "event" for at in each.lines), False)
        for record in records:
            own = [units[at] for at in record.lines if at in units]
            is_own = record.kind != "system"
            payload = payload_of(record, own, lambda *_: None) if is_own else self.payload(record)
            yield payload.searched(record.kind)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput | None:
        if (given := super().model_input(request, attempt)) is None:
            return None
        messages = self._with_base(given.messages, given.missing)
        missing = [each for each in given.missing if each != ELSEWHERE or messages is None]
        missing += ["the summariser's instruction"] * (request.purpose == "compaction")
        fidelity: Fidelity = "partial" if missing else "rebuilt"
        return replace(given, messages=messages or given.messages, missing=missing, fidelity=fidelity)

    def context_before(self, ordinal: int) -> list[InputMessage] | None:
        """The messages that a rollout which goes on from this line starts with."""
        builder = Builder(self.agent, self.lines.name)
        parser = self.start_parsing(builder)
        assert isinstance(parser, RolloutParser)
        head = parser.context.head
        for builder.position, data in self.lines.read():
            parser.feed(data)
            if (parser.cursor.seq or 0) >= ordinal:
                break
            head = parser.context.head
        found = self._inputs.of(parser.context, head)
        return self._with_base(*found) if found else None

    def _answers_to(self, call: Record) -> Json | None:
        """They come in later prompts, in any order."""
        said = (text_of(each.blocks) for unit in self.units(call.lines).values() for each in unit.messages)
        found = {n: answer for each in said for name, n, answer in late_answers(each) if name == call.call_id}
        return {"answers": {str(number): found[number] for number in sorted(found)}} if found else None

    def _with_base(self, messages: list[InputMessage], gaps: list[str]) -> list[InputMessage] | None:
        if ELSEWHERE not in gaps:
            return messages
        return None if self._base is None else self._base + messages

    @cached_property
    def _base(self) -> list[InputMessage] | None:
        return self._relatives.base_of(self._header)

    @cached_property
    def _title(self) -> str | None:
        return first_prompt(self.lines)


class _Files:
    """Each later file of a thread starts by going back to a turn of the one before."""

    def __init__(
        self, stream: CodexStream, parser: RolloutParser, start: int, name: Callable[[], str | None]
    ) -> None:
        self._stream, self._parser, self._name, self._file = stream, parser, name, 0
        self._lines_before = self._last_number = 0
        self.feed = parser.feed
        if isinstance(stream.lines, JoinedLines):
            self._files, self._file, self.feed = stream.lines.files, start >> FILE_BITS, self._feed
            parser.enter_file(self._file)

    def flush(self) -> None:
        self._parser.flush()
        self._parser.builder.title = self._name() or self._parser.builder.title

    def _feed(self, line: bytes) -> None:
        builder = self._parser.builder
        if (file := builder.position >> FILE_BITS) != self._file:
            self._file, self._lines_before, base = file, self._last_number, self._stream.headers[file].base
            self._parser.enter_file(file)
            self._parser.revert(base.end_ordinal_exclusive if base else 0)
        builder.file = self._files[file].name
        if builder.line_number is not None:
            self._last_number = builder.line_number
            builder.line_number -= self._lines_before
        self._parser.feed(line)
