"""What a format has to provide."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from .._model.builder import Builder
from .._model.entities import Record, Request
from .._model.payload import Payload
from .._storage.archive import Archive
from .._storage.lines import Lines


class Parser(Protocol):
    """Reads lines in order into a builder. The result must not depend on when `flush` is called."""

    def feed(self, line: bytes) -> None:
        """Read the non-blank line at the builder's position."""

    def flush(self) -> None:
        """Put work in progress into the builder, which is about to be published."""


class Stream(Protocol):
    """The file of one agent."""

    agent: str
    parent: str | None
    created: float | None
    lines: Lines

    def starts_page(self, line: bytes) -> bool:
        """Whether a parser can start at this line and give the same keys as one that read all before it."""

    def parser(self, builder: Builder, start: int, stop: int | None) -> Parser:
        """With `start` above 0, the parser must leave open whatever depends on earlier lines."""

    def payload(self, entity: Record | Request) -> Payload: ...

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        """For each of some neighbouring records, the full texts that a search looks at."""


class Log(Protocol):
    """One session: its main agent's stream, and those of its sub-agents."""

    id: str
    main: Stream

    def children(self) -> Sequence[Stream]:
        """Sub-agents to any depth, parents first. Called on every refresh, so it must be cheap to repeat."""

    def superseded(self) -> bool:
        """Whether the session has moved to another file."""

    def image(self, image_id: str) -> bytes | None: ...


class Reader(Protocol):
    """Each method answers None where the content is not of this format."""

    name: str

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> Log | None: ...

    def open_folder(self, path: Path, session: str | None) -> Log | None: ...

    def open_archive(self, archive: Archive, session: str | None) -> Log | None: ...
