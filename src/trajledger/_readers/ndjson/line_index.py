"""Where each thing is in an export, and the way back to it."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from ..._model.json_text import UnreadableJson, decode
from ..._storage.lines import Lines
from ..core.exported import unchanged
from . import wire

Line = wire.Entry | wire.Complete

_LINE: msgspec.json.Decoder[Line] = msgspec.json.Decoder(Line)
_LINES_AT_ONCE = 64


class Place(NamedTuple):
    position: int
    checksum: int


def line_of(data: bytes) -> Line:
    try:
        return decode(data, _LINE)
    except msgspec.ValidationError as error:
        raise UnreadableJson(f"not an entry: {error}") from None


class LineIndex:
    def __init__(self, lines: Lines) -> None:
        self.records: dict[str, Place] = {}
        self.requests: dict[str, Place] = {}
        self.shared: dict[str, dict[Any, Place]] = {kind: {} for kind in wire.Shared.__struct_fields__}
        self._lines = lines

    def note(self, line: Line, position: int, data: bytes) -> None:
        place = Place(position, zlib.crc32(data))
        if isinstance(line, wire.Entry):
            self.records[line.record.key] = place
        self.requests.update((request.key, place) for request in line.requests)
        if line.shared:
            for kind, places in self.shared.items():
                places.update(dict.fromkeys(getattr(line.shared, kind), place))

    def line(self, place: Place) -> Line:
        return self._checked(place, self._lines.line_at(place.position))

    def lines(self, places: list[Place]) -> Iterator[Line]:
        for start in range(0, len(places), _LINES_AT_ONCE):
            some = places[start : start + _LINES_AT_ONCE]
            found = self._lines.lines_at(place.position for place in some)
            yield from (self._checked(place, found.get(place.position, b"")) for place in some)

    def item(self, kind: str, name: int | str | None) -> Any:
        """None where its line was lost."""
        place = self.shared[kind].get(name)
        return place and getattr(self.line(place).shared, kind)[name]

    def items(self, kind: str, names: Iterable[int]) -> dict[int, Any]:
        """Those of `names` that were not lost, and their neighbours."""
        places = self.shared[kind]
        lines = self.lines(sorted({places[name] for name in names if name in places}))
        return {name: item for line in lines for name, item in getattr(line.shared, kind).items()}

    def _checked(self, place: Place, data: bytes) -> Line:
        return line_of(unchanged(self._lines, data, place.checksum))
