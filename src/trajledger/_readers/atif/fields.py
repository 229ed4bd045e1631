"""Reads a JSON object leniently: a field of the wrong type is reported, and then counts as absent."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from ..._model.text import PREVIEW_CHARS, preview
from ..._model.times import iso_milliseconds
from ..values import Json

Report = Callable[[str], None]

_LARGEST = 2**40


class Fields(Struct, gc=False):
    value: Json
    report: Report

    def __bool__(self) -> bool:
        return bool(self.value)

    def get(self, name: str) -> Any:
        return self.value.get(name)

    def text(self, name: str) -> str | None:
        found = self.value.get(name)
        if found is None or isinstance(found, str):
            return found or None
        self._refuse(name, "text")
        return None

    def label(self, name: str) -> str | None:
        """A name or an id, fit for a table."""
        found = self.value.get(name)
        if found is None:
            return None
        if type(found) is not str:
            return str(found) if type(found) is int and abs(found) < 2**64 else self.text(name)
        is_plain = len(found) < PREVIEW_CHARS and " " not in found and found.isprintable()
        return (found if is_plain else preview(found)) or None

    def flag(self, name: str) -> bool:
        found = self.value.get(name)
        if found is not None and not isinstance(found, bool):
            self._refuse(name, "true or false")
        return found is True

    def number(self, name: str) -> float | None:
        found: Any = self.value.get(name)
        if found is None:
            return None
        if isinstance(found, str) and found.isdecimal() and len(found) < 20:
            found = int(found)
        if type(found) in (int, float) and 0 <= found < _LARGEST:
            return float(found)
        self._refuse(name, "a number in range")
        return None

    def count(self, *names: str) -> int | None:
        """The first of some spellings that has a value."""
        for name in names:
            if name not in self.value:
                continue
            if type(plain := self.value[name]) is int and 0 <= plain < _LARGEST:
                return plain
            if (found := self.number(name)) is not None:
                if found.is_integer():
                    return int(found)
                self._refuse(name, "a whole number")
        return None

    def time(self, name: str) -> float | None:
        found = self.value.get(name)
        if found is None:
            return None
        time = iso_milliseconds(found)
        if time is None:
            self._refuse(name, "an ISO 8601 time from 1970 to 2200")
        return time

    def object(self, name: str) -> "Fields":
        found = self.value.get(name)
        if isinstance(found, dict):
            return Fields(found, self.report)
        if found is not None:
            self._refuse(name, "an object")
        return Fields({}, self.report)

    def objects(self, name: str) -> "list[Fields]":
        """A lone object stands for a list of one."""
        found = self.value.get(name)
        if found is None:
            return []
        items = found if isinstance(found, list) else [found]
        objects = [Fields(item, self.report) for item in items if isinstance(item, dict)]
        if len(objects) < len(items):
            self._refuse(name, "a list of objects")
        return objects

    def free(self, name: str) -> "Fields":
        """An object that writers fill as they like, so that nothing in it is a fault."""
        return Fields(found, ignore) if type(found := self.value.get(name)) is dict else _NOTHING

    @property
    def lenient(self) -> "Fields":
        return Fields(self.value, ignore)

    def without(self, *names: str) -> Json:
        rest = self.value.copy()
        for name in names:
            rest.pop(name, None)
        return rest

    def _refuse(self, name: str, wanted: str) -> None:
        self.report(f"{name} is not {wanted}")


def ignore(cause: str) -> None:
    pass


_NOTHING = Fields({}, ignore)
