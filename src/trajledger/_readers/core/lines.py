"""A log of JSON lines that are only appended to, which can be read in pages and followed."""

import zlib
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Problem, Record
from ..._model.json_text import TOO_DEEP, UnreadableJson, without_half_pairs
from ..._storage.lines import Line, Lines
from ..base import Parser, Stream
from ..prefilter import prefiltered
from .agent import Agent
from .messages import Message
from .parser import MessageParser
from .payloads import Unit
from .pictures import Pictures


class LineAgent(Agent):
    """A format says what one line means, in `decode`."""

    # Whether a line with a known id is that message again, which the format's own parser then has to merge.
    rewrites_messages = False

    def __init__(
        self,
        lines: Lines,
        pictures: Pictures,
        agent: str = MAIN_AGENT,
        parent: str | None = None,
        created: float | None = None,
    ) -> None:
        super().__init__(pictures, agent, parent, created)
        self.lines = lines

    @abstractmethod
    def decode(self, line: bytes, is_full: bool) -> Sequence[Message]:
        """The same whatever came before. Raises `UnreadableJson`."""

    def parser(self, builder: Builder, start: int, stop: int | None) -> Parser:
        return _LineParser(self, self.start_parsing(builder, start))

    def page_start(self, lines: Iterable[Line]) -> int | None:
        """A prompt with an id."""
        for position, line in lines:
            first = self._decoded(line, is_full=False)[:1]
            if first and first[0].role == "user" and first[0].starts_turn and first[0].id:
                return position
        return None

    def units(self, positions: Iterable[int], is_full: bool = True) -> dict[int, Unit]:
        return {
            at: Unit(at, _text_of(line) if is_full else "", self._decoded(line, is_full))
            for at, line in self.lines.lines_at(positions).items()
        }

    def may_hold(self, records: Sequence[Record], needle: str) -> list[bool]:
        return prefiltered(self.lines, records, needle, self.is_plain)

    def _decoded(self, line: bytes, is_full: bool) -> Sequence[Message]:
        try:
            return self.decode(line, is_full)
        except (UnreadableJson, RecursionError):
            return ()


def _text_of(line: bytes) -> str:
    return without_half_pairs(line).decode(errors="replace").strip()


class _LineParser:
    def __init__(self, agent: LineAgent, parser: MessageParser) -> None:
        self._agent, self._parser, self.flush = agent, parser, parser.flush

    def feed(self, line: bytes) -> None:
        try:
            messages = self._agent.decode(line, False)
            if not (
                messages and messages[0].id in self._parser.positions and self._repeats(messages[0], line)
            ):
                self._parser.read(messages)
        except UnreadableJson as error:
            self._parser.lose(f"the line is {error}")
        except RecursionError:
            self._parser.lose(f"the line is {TOO_DEEP}")

    def _repeats(self, message: Message, line: bytes) -> bool:
        """Files that were joined repeat lines. Another line with a known id is given a new one."""
        if self._agent.rewrites_messages:
            return False
        earlier = self._agent.lines.line_at(self._parser.positions[message.id or ""])
        message.id = f"{message.id}~{zlib.crc32(line.strip()):08x}"
        return earlier.strip() == line.strip() or message.id in self._parser.positions


class OneFileLog:
    """A session of one agent in one file."""

    def __init__(self, session: str, path: Path, main: Stream, pictures: Pictures) -> None:
        self.id, self.name, self.main, self.image = session, main.lines.name, main, pictures.bytes_of
        self.location: tuple[Path, str | None] = path, None

    def children(self) -> Sequence[Stream]:
        return ()

    def superseded(self) -> bool:
        return False

    def problems(self) -> Sequence[Problem]:
        return ()

    def holds(self, path: Path) -> bool:
        return False
