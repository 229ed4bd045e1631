"""One conversation as a session, and the names of a dataset's rows."""

from collections.abc import Callable
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..._errors import TrajledgerError
from ..._model.builder import Builder
from ..._model.collector import collector_paused
from ..._model.entities import MAIN_AGENT, Problem
from ..base import Listing, Reading
from ..choice import SeveralSessionsError
from ..core.listed import ListedAgent
from ..core.pictures import Pictures
from ..stamps import stamp_or_none
from ..values import Json, first
from .decoding import is_message, units_of
from .rows import conversation_in, metadata_of

# Gives a row, which is parsed only if it is asked for.
Load = Callable[[], Any]
_FLAGS = frozenset(("tool_use_id", "is_error", "error"))
_ODD = "the line is not valid JSON"


class Framed(NamedTuple):
    """A document's first row, and the numbers of the lines around the JSON."""

    row: Any
    odd: list[int]


class _Chat(ListedAgent):
    never_logged = ("whether the list was sent as it was saved",)


class ChatLog:
    poll_seconds = 1.0

    def __init__(
        self, path: Path, row: int | None, load: Load, find: Callable[[Path, int], Load | None]
    ) -> None:
        """`find` looks for the row again, once the file has changed."""
        self.id, self.name = id_of(path, row), str(path)
        self._path, self._row, self._stamp, self._find = path, row or 0, stamp_or_none(path), find
        self._pictures = Pictures()
        self.image = self._pictures.bytes_of
        self._load: Load | None = load

    def loaded(self) -> Self:
        """Raises now, if the row is no conversation."""
        self._checked(value := self._load and self._load())
        self._load = lambda: value
        return self

    @collector_paused()
    def read(self) -> Reading | None:
        load, stamp = self._load, stamp_or_none(self._path)
        if stamp and stamp.size and stamp != self._stamp:
            load = self._find(self._path, self._row) or load
        if load is None:
            return None
        beside, entries = self._checked(row := load())
        agent, builder = _Chat(self._pictures), Builder(MAIN_AGENT, self.name)
        agent.metadata = metadata_of(beside)
        agent.read(units := units_of(beside, entries), builder)
        for line in row.odd if isinstance(row, Framed) else ():
            builder.problems[line, _ODD] = Problem(self.name, line, _ODD)
        for entry, messages in units:
            if messages and messages[0].name == "unknown" and not is_message(entry):
                number = int(messages[0].id or 0)
                kind = "a message in valid JSON" if isinstance(entry, str) else "a message of a known shape"
                cause = f"entry {number} of the list is not {kind}; it is kept as an event"
                builder.problems[number, cause] = Problem(self.name, None, cause)
        results = [each.raw for _, messages in units for each in messages if each.role == "tool"]
        if not any(first(each, *_FLAGS) is not None for each in filterfalse(_FLAGS.isdisjoint, results)):
            builder.unknown.add("tool_errors")
        self._load, self._stamp = None, stamp
        return Reading([(agent, builder)])

    def holds(self, path: Path) -> bool:
        return False

    def _checked(self, row: Any) -> tuple[Json, list[Any]]:
        if (found := conversation_in(row.row if isinstance(row, Framed) else row)) is None:
            raise TrajledgerError(
                f"Row {self._row} of {self._path} is no list of messages. Pass session= with another."
            )
        return found


def id_of(path: Path, row: int | None) -> str:
    return path.name + ("" if row is None else f"#{row}")


def listings_of(path: Path, count: int) -> list[Listing]:
    return [Listing(path=path, id=id_of(path, row), session=str(row)) for row in range(count)]


def row_named(session: str, file: str) -> int | None:
    number = session.removeprefix(f"{file}#")
    return int(number) if number.isdecimal() and len(number) < 12 else None


def no_such_row(place: Path | str, session: str | None, count: int) -> TrajledgerError:
    advice = f'Pass session= with the number of a row, from "0" to "{count - 1}".'
    if session is None:
        return SeveralSessionsError(
            f"{place} holds {count:,} sessions, which tl.scan reads together. {advice}"
        )
    return TrajledgerError(f"{place} holds no session {session!r}. {advice}")
