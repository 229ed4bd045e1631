"""What one reading gives, whether of an export, a data folder or a server."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Literal

from msgspec import Raw, Struct

from ..._model.entities import Problem
from ..._model.json_text import UnreadableJson
from ..._storage.lines import Lines
from ..core.exported import unchanged
from ..values import Json, parsed
from .content import Item, decode
from .entries import Entry, Index
from .messages import Glance

ContextPart = Literal["input", "assembly", "state"]


class Lost(Exception):
    """Content that the index promises and the source lacks. The message says why."""


class Trajectory(ABC):
    def __init__(self, name: str, index: Index) -> None:
        self.name, self.index = name, index
        # By entry id, until they are assembled.
        self.items: dict[str, Item] = {}
        # By context id: a glance at the input, and an entry whose details hold it.
        self.inputs: dict[str, tuple[Glance, Entry]] = {}
        self.problems: list[Problem] = []
        self.title: str | None = None
        self.cut_short = False

    @abstractmethod
    def line(self, entry: Entry) -> Json:
        """The entry and its `value`, as in an export. Raises `Lost`. Any thread may call it."""

    @abstractmethod
    def context(self, entry: Entry, part: ContextPart) -> Any:
        """None where the entry has no such part. Any thread may call it."""

    def keep(self, entry: Entry, value: Any) -> None:
        self.items[entry.id] = decode(entry, value).shortened()

    def lose(self, entry: Entry, cause: str) -> None:
        self.items[entry.id] = Item(entry, entry.phase, f"Not available: {cause}", "failure", lost=True)


class TrajectoryLog:
    def holds(self, path: Path) -> bool:
        return False

    def image(self, image_id: str) -> None:
        return None


class OnDisk(Struct, frozen=True, gc=False):
    """A line that is read once for the tables, and again when somebody looks at it."""

    lines: Lines
    position: int
    checksum: int

    def data(self) -> bytes:
        return unchanged(self.lines, self.lines.line_at(self.position), self.checksum)

    def __call__(self) -> Any:
        return value_in(self.data())


def value_in(data: bytes | Raw) -> Any:
    try:
        return parsed(data)
    except UnreadableJson as error:
        raise Lost(f"the content is {error}") from None
