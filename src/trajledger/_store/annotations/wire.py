"""A line of an annotations file, as docs/annotations.md describes it.

Files outlive releases: a field may be added with a default, and any other change needs a new VERSION.
"""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ..._model.annotations import Annotation
from ..._model.ids import is_random
from ..._model.json_text import UnreadableJson, decode
from ..._model.text import preview

TYPE, VERSION = "trajledger-annotation", 1
# Raw in JSON, but line breaks to `str.splitlines` and to some editors.
_SEPARATORS = {char.encode(): rb"\u%04x" % ord(char) for char in "\x85\u2028\u2029"}


class Sample(Struct, frozen=True, array_like=True):
    """Two digests of a record, of which one is enough to know it again."""

    key: str
    # Of so much of its text, which stays true while the record grows.
    length: int
    digest: str
    # Of the log's own JSON, which stays true when a later release reads another text from that.
    raw: str = ""


class Identity(Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """What tells a session from others, as it was when a line was written."""

    id: str
    # What it keeps if `id` changes as the log grows.
    alias: str | None = None
    # Where `id` is only the name of its file: the digest of its first prompt.
    opening: str | None = None
    # A digest of its path.
    place: str = ""
    # Its first prompt comes first.
    samples: tuple[Sample, ...] = ()
    # A digest of `length` records from `key` on, and of the key of the next.
    trail: Sample | None = None

    @property
    def names(self) -> set[str]:
        """What its lines are looked up by. Any number of files have one name, so that goes with the place."""
        names = [self.id, self.alias]
        if self.opening is not None:
            names = [self.id * is_random(self.id), f"{self.place} {self.id}", self.opening]
            names += [each.raw for each in self.samples[:1]]
        return set(filter(None, names))


class Line(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Lines are only ever added. One with no label and no note removes those that it replaces."""

    type: str
    version: int
    label: str | None = None
    note: str | None = None
    author: str | None = None
    time: Annotated[datetime, Meta(tz=True)]
    keys: tuple[str, ...] = ()
    until: str | None = None
    id: str
    replaces: tuple[str, ...] = ()
    session: Identity
    # Of the first record that it is about.
    sample: Sample | None = None

    @property
    def annotation(self) -> Annotation:
        said: dict[str, Any] = {name: getattr(self, name) for name in Annotation.__struct_fields__}
        said["time"] = self.time.timestamp() * 1000
        return Annotation(**said)


class _Label(Struct):
    """What every version has."""

    type: Any = None
    version: Any = None


_LABEL, _LINE = msgspec.json.Decoder(_Label), msgspec.json.Decoder(Line)


def encoded(line: Line) -> bytes:
    data = msgspec.json.encode(line)
    for separator, escape in _SEPARATORS.items():
        data = data.replace(separator, escape)
    return data + b"\n"


def decoded(data: bytes) -> Line | str:
    """The line, or why it cannot be read."""
    try:
        label = decode(data, _LABEL)
        if label.type == TYPE and label.version == VERSION:
            return decode(data, _LINE)
    except (UnreadableJson, msgspec.ValidationError) as error:
        return f"the annotation is damaged ({preview(str(error))}); the line is kept"
    if label.type == TYPE and isinstance(label.version, int) and label.version > VERSION:
        return f"the annotation is of version {label.version}, which needs a later trajledger; it is kept"
    return "the line is no annotation; it is kept"
