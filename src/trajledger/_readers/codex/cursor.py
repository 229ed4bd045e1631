"""Where the parser is, and how records made there are named."""

from ..._model.builder import Builder
from ..._model.entities import Kind, Record
from ..._model.times import iso_milliseconds
from .context import Context, Sent
from .shapes import Line


class Cursor:
    def __init__(self, builder: Builder, offset: int) -> None:
        self.builder, self.context = builder, Context(offset)
        self.turn: int | None = None
        # Whether the turn has events for its start and end, which older versions do not write.
        self.in_task = False
        self.inherited = False
        self.model: str | None = None
        self.settings: int | None = None
        # Of the line being read. A copied line has no `time`: it was stamped when it was copied.
        self.key = ""
        self.ordinal: int | None = None
        self.written: float | None = None
        self.time: float | None = None
        # When the model last got something to answer.
        self.ready: float | None = None
        self._prefix = f"{builder.agent}/"
        self._timestamp: object = None
        self._stamp = 0
        self._uses: dict[int, int] = {}

    def enter_file(self, number: int) -> None:
        """A thread's later files use its ordinals again."""
        self._prefix, self._uses = f"{self.builder.agent}/{number}/" if number else self._prefix, {}

    def advance(self, line: Line) -> None:
        """Lines are named by ordinal or else by time, so that a page names them as a whole read does."""
        if line.timestamp != self._timestamp:
            self._timestamp, self.written = line.timestamp, iso_milliseconds(line.timestamp)
            self._stamp = int(self.written or self._stamp)
        if self.written is None and line.timestamp is not None:
            self.builder.problem("the line's timestamp is no valid time")
        self.ordinal = line.ordinal
        name = self._stamp if line.ordinal is None else line.ordinal
        uses = self._uses[name] = self._uses.get(name, -1) + 1
        self.key = f"{self._prefix}{name}.{uses}" if uses else f"{self._prefix}{name}"
        self.time = None if self.inherited else self.written

    def record(self, kind: Kind, name: str | None, preview: str, message_seq: int | None = None) -> Record:
        """The current line, as an instant."""
        return Record(
            key=self.key,
            agent=self.builder.agent,
            kind=kind,
            turn=self.turn,
            seq=self.ordinal,
            name=name,
            preview=preview,
            start=self.time,
            end=self.time,
            inherited=self.inherited,
            message_seq=message_seq,
            lines=(self.builder.position,),
        )

    def to_context(self, key: str) -> int:
        return self.context.add(self.builder.position, key)

    def sent(self) -> Sent:
        return Sent(self.context, self.context.head, self.settings, self.builder.losses > 0)
