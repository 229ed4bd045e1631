"""One agent of a session: it reads payloads and inputs back from wherever its units are."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count

from ..._model.block import NO_TURN
from ..._model.builder import Builder
from ..._model.entities import CALL_KINDS, MAIN_AGENT, Metadata, Record, Request
from ..._model.model_input import ModelInput
from ..._model.payload import Image, Payload
from .context import Context
from .inputs import Inputs
from .messages import Block, Place, text_of
from .parser import MessageParser
from .payloads import Unit, arguments_in, payload_of, quick_texts, results_in
from .pictures import Pictures


class Agent(ABC):
    # What no log of the format says of a model's input. An input that lacks nothing is "rebuilt".
    never_logged: Sequence[str] = ()
    metadata: Metadata | None = None
    # What the start of the log calls the session, for a page that does not reach there.
    first_title: str | None = None

    def __init__(
        self,
        pictures: Pictures,
        agent: str = MAIN_AGENT,
        parent: str | None = None,
        created: float | None = None,
    ) -> None:
        self.agent, self.parent, self.created, self._pictures = agent, parent, created, pictures
        # By the position that each run of pages starts at.
        self._contexts: dict[int, Context] = {}
        self._inputs = Inputs(self.units, self._image_of)
        # A turn's number is unknown until the top is read.
        self._unnumbered = count(NO_TURN - 2, -1)

    @abstractmethod
    def units(self, positions: Iterable[int], is_full: bool = True) -> dict[int, Unit]:
        """Those that can be read. Unless `is_full`, they need only what the parser does."""

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> MessageParser:
        return MessageParser(builder, context, turn_numbers)

    def start_parsing(self, builder: Builder, start: int = 0) -> MessageParser:
        context = self._contexts[start] = Context(from_top=not start)
        builder.metadata = builder.metadata or self.metadata
        builder.title = builder.title or (self.first_title if start else None)
        return self.new_parser(builder, context, self._unnumbered if start else count(1))

    def payload(self, entity: Record | Request) -> Payload:
        context = self._context_at(entity.lines[0])
        more = context.more_lines.get(_request_of(entity), ())
        positions = sorted({*entity.lines, *more}) if more else dict.fromkeys(entity.lines)
        units = self.units(positions)
        payload = payload_of(entity, [units[at] for at in positions if at in units], self._image_of)
        kind = entity.kind if isinstance(entity, Record) else None
        if kind == "system":
            place = Place(entity.lines[0], entity.note)
            payload.setup, payload.previous_setup = context.setups.at(place), context.setups.before(place)
        elif kind in (None, *CALL_KINDS):
            payload.setup = context.setups.at(Place(entity.lines[0], -1))
        elif kind == "compaction":
            payload.replaced = _replaced(context, entity.lines[0])
        return payload

    def arguments(self, call: Record) -> str | None:
        """Without its result's unit, which often holds a whole file."""
        units = list(self.units(call.lines[:1], is_full=False).values()) if self.is_plain(call) else []
        return (units and arguments_in(call, units)) or self.payload(call).arguments

    def result(self, call: Record) -> str | None:
        """From its last unit alone, if all of it is there."""
        units = list(self.units(call.lines[-1:], is_full=False).values()) if self.is_plain(call) else []
        text = "".join(text_of(each.blocks) for _, each in results_in(call, units)) if units else ""
        return text if len(text) == call.result_chars else self.payload(call).result

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        units = self.units(chain.from_iterable(r.lines for r in records if self.is_plain(r)), is_full=False)
        for record in records:
            own = [units[at] for at in record.lines if at in units]
            if len(own) == len(record.lines) and self.is_plain(record):
                yield quick_texts(record, own)
            else:
                yield self.payload(record).searched(record.kind)

    def is_plain(self, record: Record) -> bool:
        """Whether its texts are just the blocks in its units."""
        if record.kind != "assistant":
            return record.kind in ("tool", "mcp")
        more_lines = self._context_at(record.lines[0]).more_lines
        return record.request is not None and record.status != "error" and record.request not in more_lines

    def model_input(self, request: Request, attempt: int | None) -> ModelInput | None:
        position = request.lines[0]
        context = self._context_at(position)
        if (found := self._inputs.of(context, context.head_before(position))) is None:
            return None
        setup, (messages, gaps) = context.setups.at(Place(position, -1)), found
        has_tools = setup.tools_state == "recorded"
        missing = [
            *["the system prompt"] * (setup.system_state != "recorded"),
            *["the tool definitions"] * (not has_tools),
            *self.never_logged,
            *["lines that could not be read"]
            * (context.first_loss is not None and context.first_loss < position),
            *gaps,
        ]
        tools, attempt = list(setup.tools) if has_tools else None, attempt or request.attempts
        return ModelInput(
            setup.system, messages, tools, "partial" if missing else "rebuilt", missing, attempt=attempt
        )

    def _context_at(self, position: int) -> Context:
        """That of a read from the top knows the most, once it has come that far."""
        starts = sorted(self._contexts)
        reached = (start for start in starts if start <= position <= self._contexts[start].read_to)
        return self._contexts[next(reached, starts[-1])]

    def _image_of(self, position: int, block: Block) -> Image | None:
        def blocks_again() -> Iterator[Block]:
            units = self.units([position]).values()
            return (each for unit in units for message in unit.messages for each in message.blocks)

        return self._pictures.image_of(block, blocks_again) if block.type == "image" else None


def _request_of(entity: Record | Request) -> str:
    """The key of the request whose attempts its payload lists."""
    if isinstance(entity, Request):
        return entity.key
    return (entity.request or "") if entity.kind == "assistant" else ""


def _replaced(context: Context, position: int) -> list[int] | None:
    """One `message_seq` for each record that a compaction took out. None if some are in an earlier page."""
    head, kept = context.compactions[position]
    if (path := context.path(head)) is None:
        return None
    stay, seqs = {context.key(entry) for entry in kept}, dict[str | None, int]()
    for entry in path:
        if (key := context.key(entry)) and key not in stay and key not in seqs:
            seqs[key] = context.seq(entry)
    return list(seqs.values())
