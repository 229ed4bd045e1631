"""One thread's rollout."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

from ..._model.block import NO_TURN
from ..._model.builder import Builder
from ..._model.entities import Record, Request
from ..._model.json_text import UnreadableJson, parse_json
from ..._model.model_input import InputMessage, ModelInput
from ..._model.payload import Attempt, Payload, Setup
from ..._model.times import iso_milliseconds
from ..._storage.lines import Line, Lines
from ..base import Parser
from ..head import first_line
from .context import Context, Sent
from .decoding import decode_line
from .header import Header, first_prompt, instructions_in
from .images import Images, urls_in
from .inheritance import Inheritance
from .inputs import Messages
from .joined import JoinedLines, joined
from .pages import page_start
from .parser import CodexParser
from .payloads import options_in, texts_payload
from .reverts import Reverts

_RECALLED_BYTES = 2**17


@dataclass(frozen=True)
class Relatives:
    """What a stream may ask of the rollouts around it."""

    turns_of: Callable[[str], Container[str] | None]
    # The context that a header's `history_base` points at.
    base_of: Callable[[Header], list[InputMessage] | None]
    images: Images


class CodexStream:
    def __init__(
        self, files: Sequence[tuple[Header, Lines]], agent: str, parent: str | None, relatives: Relatives
    ) -> None:
        self._headers = [header for header, _ in files]
        self._header, self._relatives = self._headers[0], relatives
        self.lines = joined([lines for _, lines in files])
        self.agent, self.parent, self.created = agent, parent, self._header.created
        self._messages = Messages(self.lines, relatives.images)
        # A turn's number is unknown until the top is read. Negative ones only tell turns apart.
        self._unnumbered = count(NO_TURN - 2, -1)

    def page_start(self, lines: Iterable[Line]) -> int | None:
        return page_start(lines)

    def parser(self, builder: Builder, start: int, stop: int | None) -> Parser:
        parser = CodexParser(builder, self._header, self._inheritance(start), self.lines.offset(start))
        if start:
            parser.turns.resume(self._unnumbered)
            builder.title, near = self._title, self.lines.back(start, _RECALLED_BYTES)
            for _, line in () if near is None else self.lines.read(near, start - 1):
                parser.recall(line)
        if isinstance(self.lines, JoinedLines):
            return Reverts(parser, builder, self.lines, self._headers, start)
        return parser

    def payload(self, entity: Record | Request) -> Payload:
        kind = entity.kind if isinstance(entity, Record) else entity.purpose
        lines = self.lines.lines_at(entity.lines)
        payload = self._texts(kind, entity, lines)
        payload.raw = [data.decode(errors="replace").strip() for data in lines.values()]
        if kind in ("user", "context", "tool", "mcp"):
            urls = {url: at for at, data in lines.items() for url in urls_in(parse_json(data))}
            payload.images = [self._relatives.images.named(url, self.lines, at) for url, at in urls.items()]
        if isinstance(sent := entity.note, Sent):
            payload.attempts = [Attempt(entity.start, entity.end, None, entity.status)]
            payload.setup = self._setup(sent)
            if kind == "compaction":
                payload.replaced = sent.context.message_seqs(sent.head)
        return payload

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        lines = self.lines.lines_at(chain.from_iterable(r.lines for r in records if r.kind != "event"))
        return (self._texts(record.kind, record, lines).searched(record.kind) for record in records)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput | None:
        sent: Sent = request.note
        if sent.context.offset:
            return None
        messages, has_base = self._messages.conversation(sent.context, sent.head, self._base_of)
        missing = {
            "the tool definitions": True,
            "the system prompt": self._instructions is None,
            "lines that could not be read": sent.after_loss,
            "the history that is kept in another rollout": not has_base,
            "what a compaction kept beside its summary": bool(messages) and messages[0].name == "summary",
            "the summariser's instruction": request.purpose == "compaction",
        }
        causes = [cause for cause, applies in missing.items() if applies]
        return ModelInput(self._instructions, messages, None, "partial", causes)

    def context_before(self, ordinal: int) -> list[InputMessage] | None:
        """The items that a rollout which goes on from this line starts with."""
        builder = Builder(self.agent, self.lines.name)
        parser = CodexParser(builder, self._header, self._inheritance(0), 0)
        sent = parser.cursor.sent()
        for builder.position, data in self.lines.read():
            parser.feed(data)
            if (parser.cursor.ordinal or 0) >= ordinal:
                break
            sent = parser.cursor.sent()
        base = self._base_of(sent.context, sent.head)
        return None if base is None else [*base, *self._messages.items(sent.context, sent.head)]

    def _base_of(self, context: Context, head: int) -> list[InputMessage] | None:
        return [] if self._header.base is None or context.is_compacted(head) else self._base

    @cached_property
    def _base(self) -> list[InputMessage] | None:
        return self._relatives.base_of(self._header)

    @cached_property
    def _instructions(self) -> str | None:
        return instructions_in(first_line(self.lines))

    @cached_property
    def _title(self) -> str | None:
        return first_prompt(self.lines, self._header.is_bare)

    def _texts(self, kind: str, entity: Record | Request, lines: dict[int, bytes]) -> Payload:
        if kind == "system":
            return Payload(setup=Setup(self._instructions, "recorded"))
        # A compaction's request holds its summary twice where that was logged as a reply.
        own = entity.lines[-1:] if kind == "compaction" else entity.lines
        return texts_payload(kind, (lines.get(position, b"") for position in own))

    def _setup(self, sent: Sent) -> Setup:
        system = self._instructions
        options = None if sent.settings is None else options_in(self.lines.line_at(sent.settings))
        return Setup(
            system=system,
            system_state="unavailable" if system is None else "recorded",
            options=options,
            options_state="recorded" if options else "not_loaded" if sent.context.offset else "unavailable",
        )

    def _inheritance(self, start: int) -> Inheritance:
        """As it stands before the line at `start`."""
        inheritance = Inheritance(self._header, self._relatives.turns_of)
        for _, data in self.lines.read(0, start - 1):
            try:
                line = decode_line(data)
            except UnreadableJson:
                continue
            inheritance.see(line, iso_milliseconds(line.timestamp))
            if inheritance.is_settled:
                break
        return inheritance
