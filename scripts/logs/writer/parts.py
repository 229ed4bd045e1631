"""What a script is made of: messages, tools, calls and failed attempts."""

import hashlib
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


def text(value: str) -> Json:
    return {"type": "text", "text": value}


def image(png: bytes, name: str) -> Json:
    """A reference to a picture. `Log.attach` also puts the bytes in the store."""
    width, height = struct.unpack(">II", png[16:24])
    attachment = {
        "attachmentId": f"sha256:{hashlib.sha256(png).hexdigest()}",
        "mediaType": "image/png",
        "bytes": len(png),
        "width": width,
        "height": height,
        "name": name,
    }
    return {"type": "image", "attachment": attachment}


def blocks(content: str | Sequence[Json]) -> list[Json]:
    return [text(content)] if isinstance(content, str) else list(content)


def tokens(content: Sequence[Json]) -> int:
    """A stand-in for a tokenizer: three and a half bytes to a token, and a flat price for a picture."""
    size = 14
    for block in content:
        body = block.get("text") or block.get("arguments") or ""
        size += 1400 if block["type"] == "image" else len(body.encode()) + 14
    return size * 2 // 7


@dataclass(frozen=True)
class Message:
    """A user-role message. `source` is in the spelling of format 4."""

    content: list[Json]
    source: Json


def prompt(words: str, *more: Json) -> Message:
    return Message([text(words), *more], {"kind": "user"})


def context(kind: str, words: str, form: str = "snapshot") -> Message:
    """Injected text, such as `agent-instructions` or `runtime-context`."""
    return Message([text(words)], {"kind": kind, "form": form})


@dataclass(frozen=True)
class Tool:
    """A tool whose parameters are all required strings, given as name and description."""

    name: str
    description: str
    parameters: dict[str, str]

    def schema(self) -> Json:
        properties = {
            name: {"type": "string", "description": about} for name, about in self.parameters.items()
        }
        parameters = {"type": "object", "properties": properties, "required": list(properties)}
        return {"name": self.name, "description": self.description, "parameters": parameters}


@dataclass(frozen=True)
class Call:
    """A tool call and its outcome."""

    name: str
    arguments: Json | str  # a string is logged as it is, valid JSON or not
    result: str | Sequence[Json] = ""
    ms: int = 40
    error: str | None = None  # the error's code; any code makes the result an error
    meta: Json | None = None
    subcalls: Sequence["Call"] = ()
    after: int = 0  # for a sub-call: milliseconds from its parent's start to its own
    run: Callable[[], str] | None = None  # runs once the call is dispatched, and gives the result


@dataclass(frozen=True)
class Attempt:
    """An attempt at a request that fails."""

    code: str
    message: str
    status: int | None = None
    say: str = ""  # streamed before the failure
    billed: bool = False  # has a usage chunk of its own
    backoff_ms: float = 1000

    def failure(self) -> Json:
        status = {"status": self.status} if self.status else {}
        return {"message": self.message, "code": self.code, **status}
