"""Sub-agents whose file is absent. Their parent's progress lines quote their task, calls and results."""

import msgspec
from msgspec import Raw, Struct

from ..._model.json_text import UnreadableJson, decode, json_text
from ..values import fields
from .entries import object_of

QUOTING = ("agent_progress", "skill_progress")


class _Data(Struct, gc=False):
    message: Raw


class _Progress(Struct, gc=False):
    data: _Data


_PROGRESS = msgspec.json.Decoder(_Progress)


def unquoted(line: bytes) -> bytes:
    """The sub-agent's own line. Its closing reply is only in the result of the call that started it."""
    try:
        return bytes(decode(line, _PROGRESS).data.message)
    except (UnreadableJson, msgspec.ValidationError):
        entry = object_of(line)
    told = fields(entry, "toolUseResult")
    reply = {"role": "assistant", "content": told.get("content"), "usage": told.get("usage")}
    reply["model"] = told.get("resolvedModel")
    kept = {name: entry.get(name) for name in ("uuid", "timestamp")}
    return json_text({"type": "assistant", "message": reply, **kept}).encode()
