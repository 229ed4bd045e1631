"""A program's standard output as a CI job saves it: JSON lines among other text, perhaps with times."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..._model.builder import Builder
from ..._model.json_text import UnreadableJson, json_text, parse_json
from ..._model.payload import Failure
from ..._model.text import without_escapes
from ..._model.times import iso_milliseconds
from ..._storage.files import compacted, peek_lines
from ..._storage.lines import Line, Lines
from ..base import Listing, Parser, Reader
from ..choice import only
from ..core.context import Context
from ..core.lines import LineAgent, OneFileLog
from ..core.messages import Block, Message, Response
from ..core.parser import MessageParser
from ..core.payloads import Unit
from ..values import Json, parsed

# As GitHub Actions and `docker logs -t` write it. `gh run view --log` puts the job and the step first.
_STAMP = re.compile(rb"(?:[^\t{]*\t){0,2}(?:\xef\xbb\xbf)?(\d{4}-\d\d-\d\dT[\d:.]{8,18}Z) ")
_JSON = re.compile(rb'\s*(?:\{|\[\s*(?:[{\["]|$))')
_ENTRY = re.compile(rb'[\s\0]*\{\s*"')
_SUFFIXES = frozenset((".log", ".txt", ".out", ".json", ".jsonl", ".ndjson"))
_MOST_LINES_BEFORE, _OPENING_LINES = 5000, 60


def _unstamped(line: bytes) -> tuple[bytes, float | None]:
    stamp = None if line.startswith(b"{") else _STAMP.match(line)
    return (line[stamp.end() :], iso_milliseconds(stamp[1].decode())) if stamp else (line, None)


def _as_json(line: str) -> str:
    if not line or line.startswith('{"'):
        return line
    entry = _unstamped(line.encode())[0]
    return entry.decode() if _ENTRY.match(entry) else json_text(line)


def said(text: str | None) -> Message:
    """A reply of the model whose request the stream does not show."""
    return Message("assistant", blocks=[Block("text", text or "")], response=Response())


def failed(code: str | None, text: str | None) -> Message:
    failure = Failure(code, text)
    return Message("assistant", preview=str(failure), status="error", failure=failure, is_sent=False)


class PrintedAgent(LineAgent):
    @abstractmethod
    def messages_of(self, entry: Json) -> list[Message]:
        """The same whatever came before."""

    @abstractmethod
    def new_parser(
        self, builder: Builder, context: Context, turn_numbers: Iterator[int]
    ) -> "PrintedParser": ...

    def entry_in(self, line: bytes) -> tuple[Json, list[Message]]:
        """Other output is an event with no entry. Raises `UnreadableJson` for a broken entry."""
        line, time = _unstamped(line)
        if not _ENTRY.match(line):
            shown = without_escapes(line.decode(errors="replace").strip())
            return {}, [Message("event", time=time, name="other output", preview=shown)]
        messages = self.messages_of(entry := parsed(line))
        for message in messages if time else ():
            message.time = message.time or time
        return entry, messages

    def decode(self, line: bytes, is_full: bool) -> Sequence[Message]:
        return self.entry_in(line)[1]

    def units(self, positions: Iterable[int], is_full: bool = True) -> dict[int, Unit]:
        return {
            at: unit._replace(raw=_as_json(unit.raw))
            for at, unit in super().units(positions, is_full).items()
        }

    def parser(self, builder: Builder, start: int, stop: int | None) -> Parser:
        parser = self.start_parsing(builder, start)
        assert isinstance(parser, PrintedParser)
        return parser

    def page_start(self, lines: Iterable[Line]) -> None:
        """The sums and the sub-agents depend on all that came before."""


class PrintedParser(MessageParser):
    def __init__(
        self, builder: Builder, context: Context, turn_numbers: Iterator[int], agent: PrintedAgent
    ) -> None:
        super().__init__(builder, context, turn_numbers)
        self.agent = agent
        # A turn has begun and not ended.
        self.is_running = False
        # What the last row said of a failure, which the end of the turn repeats.
        self._failure: str | None = None

    @abstractmethod
    def read_entry(self, entry: Json, messages: list[Message]) -> None: ...

    def feed(self, line: bytes) -> None:
        try:
            self.read_entry(*self.agent.entry_in(line))
        except UnreadableJson as error:
            self.lose(f"the line is {error}")

    def begin_turn(self, time: float | None) -> None:
        """No prompt is printed."""
        if not self.is_running:
            self.turns.start(time, is_command=False, inherited=False)
            self.is_running, self._failure = True, None

    def local_reply(self, message: Message) -> None:
        told = message.failure.message if message.failure else None
        if told is None or told != self._failure:
            self.replies.local_reply(message)
        self._failure = told

    def end_turn(self, message: Message) -> None:
        """The program has the last word on how it ended."""
        assert message.ends_turn is not None
        self.turns.status, self.turns.outcome = message.ends_turn
        self.is_running = False


class PrintedReader(Reader):
    # What the line that tells the format holds, at the least.
    sign: bytes

    @abstractmethod
    def listing_of(self, path: Path, entries: list[Json]) -> Listing | None:
        """By the first entries that have the sign."""

    @abstractmethod
    def log_of(self, listing: Listing, lines: Lines) -> OneFileLog: ...

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        # A manual or a script may quote a stream.
        is_output = not (path.suffixes and _SUFFIXES.isdisjoint(path.suffixes))
        listing = self._listing(path, head) if is_output or (head and _JSON.match(head[0])) else None
        return [listing] if listing else None

    def open_file(
        self, path: Path, lines: Lines, head: list[bytes], session: str | None
    ) -> OneFileLog | None:
        if (listing := self._listing(path, head)) is None:
            return None
        if _is_indented_result(head):
            lines = compacted(lines, path)
        return only(self.log_of(listing, lines), session, path)

    def _listing(self, path: Path, head: list[bytes]) -> Listing | None:
        lines: Iterable[bytes] = head
        if _is_indented_result(head):
            lines = [b"".join(line for _, line in peek_lines(path).read())]
        elif head and not _JSON.match(head[0]) and b"\0" not in head[0]:
            # A job prints much before it starts the agent.
            lines = (line for _, line in islice(peek_lines(path).read(), _MOST_LINES_BEFORE))
        values: Iterator[Any] = (parse_json(_unstamped(line)[0]) for line in lines if self.sign in line)
        return self.listing_of(path, list(islice((v for v in values if isinstance(v, dict)), _OPENING_LINES)))


def _is_indented_result(head: list[bytes]) -> bool:
    """`claude -p --output-format json | jq .`"""
    return bool(head) and head[0].strip() == b"{" and any(b'"duration_api_ms"' in line for line in head)
