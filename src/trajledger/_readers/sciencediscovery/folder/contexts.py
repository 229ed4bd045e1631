"""The records behind a request: its assembly, its input and the agent's state."""

from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Raw, Struct

from ...._model.json_text import UnreadableJson, decode
from ..entries import ABSENT, Lost
from ..messages import Glance, glance_at
from .blobs import Blobs, Ref, ref_of
from .events import turn_in


@dataclass(frozen=True)
class Context:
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


_PARTS = msgspec.json.Decoder(_Parts)


def read_context(blobs: Blobs, ref: Ref) -> Context:
    """Raises `Lost`."""
    assembly = _parts(blobs, ref, "ContextAssemblyRecord")
    snapshot = ref_of(assembly.model_context)
    glance = glance_at(_parts(blobs, snapshot, "ModelContextSnapshot").input)
    return Context(ref, snapshot, ref_of(assembly.state), turn_in({"turn": assembly.turn}), glance)


def _parts(blobs: Blobs, ref: Ref | None, kind: str) -> _Parts:
    try:
        return decode(bytes(blobs.raw(ref, kind)[1]), _PARTS)
    except (UnreadableJson, msgspec.ValidationError):
        raise Lost(f"a {kind} is malformed") from None
