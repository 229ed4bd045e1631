"""What a format has to provide."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from .._model.builder import Builder
from .._model.entities import Problem, Record, Request
from .._model.model_input import ModelInput
from .._model.payload import Payload
from .._storage.archive import Archive
from .._storage.lines import Line, Lines

if TYPE_CHECKING:
    from typing_extensions import TypeIs


class AgentSource(Protocol):
    """Where one agent's payloads come from. Any thread may call it."""

    # "main" for the main agent. Every key of the agent starts with this.
    agent: str
    parent: str | None
    created: float | None

    def payload(self, entity: Record | Request) -> Payload: ...

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        """For each of some neighbouring records, the full texts that a search looks at."""

    def model_input(self, request: Request, attempt: int | None) -> ModelInput | None:
        """By default the last attempt's. None while it needs history that is not loaded."""


class Parser(Protocol):
    """Reads lines in order into a builder. The result must not depend on when `flush` is called."""

    def feed(self, line: bytes) -> None:
        """Read the non-blank line at the builder's position."""

    def flush(self) -> None:
        """Put work in progress into the builder, which is about to be published."""


class Stream(AgentSource, Protocol):
    """The file of one agent."""

    lines: Lines

    def page_start(self, lines: Iterable[Line]) -> int | None:
        """Where, among these consecutive lines, a parser can start and give the keys of a whole read."""

    def parser(self, builder: Builder, start: int, stop: int | None) -> Parser:
        """With `start` above 0, the parser must leave open whatever depends on earlier lines."""


class _Log(Protocol):
    id: str
    # The file, folder or address, for messages.
    name: str

    def image(self, image_id: str) -> bytes | None: ...

    def holds(self, path: Path) -> bool:
        """Whether a file is a log or an attachment in the session's store, even one that is not read."""


class PagedLog(_Log, Protocol):
    """A session whose agents each append to a file of their own."""

    main: Stream
    # The path and the `session` that open this very session again, whatever appears beside it.
    location: tuple[Path, str | None]

    def children(self) -> Sequence[Stream]:
        """Sub-agents to any depth, parents first. Called on every refresh, so it must be cheap to repeat."""

    def superseded(self) -> bool:
        """Whether an agent has moved to another file."""

    def problems(self) -> Sequence[Problem]:
        """Those that belong to no line."""


@dataclass(frozen=True)
class Reading:
    # The main agent first. Problems may be in any builder.
    agents: Sequence[tuple[AgentSource, Builder]]
    cut_short: bool = False


class OnePageLog(_Log, Protocol):
    """A session that can only be read whole."""

    # The least time between two looks for changes while following.
    poll_seconds: float

    def read(self) -> Reading | None:
        """Read everything. None if nothing has changed since the last reading."""


Log = PagedLog | OnePageLog


def is_one_page(log: Log) -> "TypeIs[OnePageLog]":
    return hasattr(log, "read")


@dataclass(frozen=True)
class Address:
    # Its query or its user part may be a secret too.
    url: str = field(repr=False)
    token: str | None = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Listing:
    """What the start of a file tells of a session in it."""

    path: Path
    id: str
    # What to pass as `session`, where the file holds several.
    session: str | None = None
    # Set for a sub-agent, which is no session of its own while its parent is at hand.
    parent: str | None = None
    # The other files that it includes, where those cannot tell so themselves.
    includes: tuple[Path, ...] = ()
    # Of the files with one format, id and part, only those of the highest rank are the session.
    rank: tuple[int, ...] = ()
    part: str | None = None
    # It is what one run printed: a log of another format with its id stands for it, and other runs add to it.
    is_abridged: bool = False
    # For runs that have no time: the pattern of a number whose last value in a file grows from run to run.
    growing_number: bytes | None = None
    created: float | None = None
    # Where the file's own time says nothing of this session.
    modified: float | None = None
    title: str | None = None
    cwd: str | None = None


class Reader:
    """Each method answers None where the content is not of this format."""

    # In tables, and in messages.
    format: str
    name: str
    # Whether `open_every` parses all of a file, so that a second worker would only repeat that.
    opens_files_whole = False

    def usual_folders(self) -> Sequence[Path]:
        """Where the program keeps this user's logs. They need not exist."""
        return ()

    def log_folders(self, folder: Path) -> Sequence[Path]:
        """If `folder` is the program's home, the folders and files in it that hold logs."""
        return ()

    def log_files(self, folder: Path) -> Sequence[Path] | None:
        """If `folder` is one session's own, with files of any kind: those in it that are logs."""
        return None

    def list_folder(self, folder: Path) -> Sequence[Listing]:
        """The sessions of a folder that is one store, and is not read file by file."""
        return ()

    def owns_zip(self, path: Path) -> bool:
        """Whether a ZIP file is itself a log, for `list_file` and `open_file`, and no archive of logs."""
        return False

    def list_file(self, path: Path, head: list[bytes]) -> Sequence[Listing] | None:
        """Empty for a file of this format's store that is no log. It reads no more than the format needs."""
        return None

    def given_name(self, listing: Listing) -> str | None:
        """A session's name, where the program keeps it apart from the log."""
        return None

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> Log | None:
        return None

    def open_every(self, path: Path) -> Mapping[str, Log]:
        """The sessions of a file by id, where opening them together is cheaper than one by one.

        Each worker of a scan calls it once, and then reads a run of neighbours in the order of `list_file`.
        So it should read only the file's index, and leave a session's content to `read`.
        """
        return {}

    def checksums(self, path: Path) -> Mapping[str, int]:
        """By id, for a file whose sessions change one at a time. A scan then keeps each by itself."""
        return {}

    def files_to_search(self, listing: Listing, word: str) -> Sequence[Path] | None:
        """Files of which one has `word` as it is, if any text of the session does. A scan looks there first.

        `word` is in lower case, and has only letters, digits, spaces and `_.-`. None where the reader may
        have made it up.
        """
        return None

    def remove_secrets(self, copy: Path) -> None:
        """From a database that was unpacked from an archive."""

    def open_folder(self, path: Path, session: str | None) -> Log | None:
        return None

    def open_archive(self, archive: Archive, session: str | None) -> Log | None:
        return None

    def open_address(self, address: Address) -> Log | None:
        return None
