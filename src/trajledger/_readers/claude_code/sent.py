"""What each request was sent, and when. Recent releases log its messages as hashes."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from ..._model.model_input import InputMessage
from ..._model.payload import Setup
from ..core.dialects import tool_schemas
from ..core.messages import SetupChange
from ..values import at, count, fields, items, string, text

# Gives the messages of the blob at a position.
ReadBlob = Callable[[int], list[InputMessage]]


class Attempt(NamedTuple):
    time: float | None
    # Its messages are the first `keep` of the attempt `base`, and then those in `tail`.
    base: str | None
    keep: int
    tail: Sequence[str]
    shape: str | None
    position: int


def shape_of(fields: dict[str, Any]) -> SetupChange:
    system = at(fields, "shape", "system")
    prompt = string(system) or "\n\n".join(text(block, "text") or "" for block in items(system))
    return SetupChange(prompt, tools=tool_schemas(items(fields, "shape", "tools")))


def snapshot_of(attachment: dict[str, Any]) -> SetupChange:
    """Only the second snapshot has the first block of the prompt, and the tools."""
    sections = attachment.get("systemPrompt")
    parts = attachment.get("cliPrefix"), *(sections if isinstance(sections, list) else [sections])
    tools = [fields(tool, "schema") or tool for tool in items(attachment, "tools")]
    prompt = "\n\n".join(part for part in map(string, parts) if part)
    return SetupChange(prompt or None, tools=tool_schemas(tools) if "tools" in attachment else None)


class Sent:
    """Of one run of pages."""

    def __init__(self) -> None:
        self.attempts: dict[str | None, Attempt] = {}
        self.latest: Attempt | None = None
        # The first attempt of the last request that had to be sent again.
        self.first_failed: Attempt | None = None
        # By hash.
        self.blobs: dict[str | None, int] = {}
        self.shapes: dict[str | None, Setup] = {}
        # By the position of a response's first line.
        self.answered: dict[int, Attempt] = {}
        self._known: dict[str, list[InputMessage]] = {}
        self._hashed: set[tuple[object, ...]] = set()
        self._lock = threading.Lock()

    def attempt(self, fields: dict[str, Any], time: float | None, position: int) -> bool:
        """Whether it has the same messages as the one before."""
        tail = [string(each) or "" for each in items(fields, "tail")]
        base, keep, shape = text(fields, "base"), count(fields, "keep") or 0, text(fields, "shapeHash")
        last, self.latest = self.latest, Attempt(time, base, keep, tail, shape, position)
        self.attempts[text(fields, "id") or ""] = self.latest
        return last is not None and not tail and keep == last.keep + len(last.tail)

    def messages(
        self, attempt: Attempt, logged: list[InputMessage], read_blob: ReadBlob
    ) -> list[InputMessage] | None:
        """None unless every hash is that of a blob, or of some of the `logged` messages."""
        if (hashes := self._hashes(attempt)) is None:
            return None
        with self._lock:
            if unknown := [name for name in hashes if name not in self._known]:
                self._learn(logged)
            for name in unknown:
                if name not in self._known and name in self.blobs:
                    self._known[name] = [_linked(each, logged) for each in read_blob(self.blobs[name])]
                if not self._known.get(name):
                    return None
            return [message for name in hashes for message in self._known[name]]

    def _hashes(self, attempt: Attempt) -> list[str] | None:
        parts, wanted = [attempt.tail], attempt.keep
        for _ in range(len(self.attempts)):
            base = self.attempts.get(attempt.base)
            if not wanted or base is None or wanted > base.keep + len(base.tail):
                break
            parts.append(base.tail[: max(0, wanted - base.keep)])
            attempt, wanted = base, min(wanted, base.keep)
        return None if wanted else [name for part in reversed(parts) for name in part]

    def _learn(self, logged: list[InputMessage]) -> None:
        for group in _as_sent(logged):
            if (mark := tuple((each.key, len(each.blocks)) for each in group)) not in self._hashed:
                self._hashed.add(mark)
                self._known.setdefault(_hash_of(group), group)


def _as_sent(logged: list[InputMessage]) -> Iterator[list[InputMessage]]:
    """Each message, and each run of results, since those of parallel calls are sent as one."""
    yield from ([each] for each in logged)
    yield from (list(run) for role, run in groupby(logged, lambda each: each.role) if role == "tool")


def _hash_of(group: list[InputMessage]) -> str:
    first = group[0]
    content = [each.raw for each in group] if first.role == "tool" else at(first.raw, "content")
    content = [{"type": "text", "text": content}] if isinstance(content, str) else content
    message = {"role": "assistant" if first.role == "assistant" else "user", "content": content}
    return hashlib.sha256(msgspec.json.encode(message, order="sorted")).hexdigest()


def _linked(message: InputMessage, logged: list[InputMessage]) -> InputMessage:
    """A blob is a logged message as the harness changed it, or one that has no line. A prompt comes first."""
    if message.role == "tool":
        same = (each for each in logged if at(each.raw, "tool_use_id") == at(message.raw, "tool_use_id"))
    else:
        own = [block for block in message.blocks if block.get("text") or block.get("id")]
        same = (each for each in logged if any(block in own for block in each.blocks))
    alike = [each for each in same if each.role == message.role]
    match = max(reversed(alike), key=lambda each: each.part == "user", default=None)
    key, part, name = (match.key, match.part, match.name) if match else (None, message.part, message.name)
    return InputMessage(message.role, message.text, message.blocks, key, part, name, message.raw)
