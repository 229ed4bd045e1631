"""The content store. A blob's name is its hash, which is checked on every read."""

import hashlib
import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct

from ...._errors import TrajledgerError
from ...._model.json_text import UnreadableJson, decode
from ...._storage.files import unpacked_bytes
from ...._storage.lines import MAX_LINE_BYTES
from ...values import count, text
from ..entries import ABSENT, turn_in
from ..messages import Glance, glance_at
from ..trajectory import Lost, value_in
from .files import Files

_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_POOLS = ("agent-state", "data")


class Ref(NamedTuple):
    digest: str
    pool: str | None
    size: int | None

    @property
    def context_id(self) -> str:
        return f"context:{self.digest}"


class Context(NamedTuple):
    """The records behind a request: its assembly, its input and the agent's state."""

    assembly: Ref
    snapshot: Ref | None
    state: Ref | None
    turn: int | None
    glance: Glance


class _Parts(Struct, rename="camel"):
    """Of an assembly or a snapshot. Their other fields repeat the history, and are skipped."""

    model_context: Any = None
    state: Any = None
    turn: Any = None
    input: Raw = ABSENT


class _Record(Struct):
    kind: str
    value: Raw


_RECORD, _PARTS = msgspec.json.Decoder(_Record), msgspec.json.Decoder(_Parts)


def ref_of(value: Any) -> Ref | None:
    digest = text(value, "digest")
    return None if digest is None else Ref(digest, text(value, "pool"), count(value, "size"))


class Blobs:
    def __init__(self, files: Files) -> None:
        self.files = files

    def read(self, ref: Ref | None) -> bytes:
        """Raises `Lost`, as the other methods do."""
        if ref is None or not _DIGEST.fullmatch(ref.digest):
            raise Lost("a reference to a blob is malformed")
        name = ref.digest.removeprefix("sha256:")
        pools = [ref.pool] if ref.pool in _POOLS else _POOLS
        places = [
            *(f"versioning/{pool}/blobs/sha256/{name}" for pool in pools),
            f"cas/sha256/{name[:2]}/{name}",
        ]
        fault = "is missing"
        for path in filter(None, (self.files.find(place, watch=False) for place in places)):
            try:
                # One that has its own name is as it was written, whatever it holds.
                read = Path.read_bytes if path.name == name else unpacked_bytes
                data = read(path) if path.stat().st_size <= MAX_LINE_BYTES else None
            except (OSError, TrajledgerError) as error:
                fault = f"cannot be read: {error.strerror if isinstance(error, OSError) else error}"
                continue
            if (
                data is not None
                and hashlib.sha256(data).hexdigest() == name
                and ref.size in (None, len(data))
            ):
                return data
            fault = "is over the size limit" if data is None else "does not match its hash or size"
        # It may yet be written, or restored.
        for place in places:
            self.files.watch(place)
        raise Lost(f"blob {name[:12]} {fault}")

    def raw(self, ref: Ref | None, *kinds: str) -> tuple[str, Raw]:
        """A record's kind, and its value still as JSON."""
        try:
            record = decode(self.read(ref), _RECORD)
        except (UnreadableJson, msgspec.ValidationError):
            raise Lost("a blob is not a record") from None
        if record.kind not in kinds:
            raise Lost(f"a blob is of another kind than {' or '.join(kinds)}")
        return record.kind, record.value

    def value(self, ref: Ref | None, *kinds: str) -> Any:
        return value_in(self.raw(ref, *kinds)[1])

    def context(self, ref: Ref) -> Context:
        assembly = self._parts(ref, "ContextAssemblyRecord")
        snapshot = ref_of(assembly.model_context)
        glance = glance_at(self._parts(snapshot, "ModelContextSnapshot").input)
        return Context(ref, snapshot, ref_of(assembly.state), turn_in({"turn": assembly.turn}), glance)

    def _parts(self, ref: Ref | None, kind: str) -> _Parts:
        try:
            return decode(bytes(self.raw(ref, kind)[1]), _PARTS)
        except (UnreadableJson, msgspec.ValidationError):
            raise Lost(f"a {kind} is malformed") from None
