"""Follows the streamed attempts of one request: first tokens, failures, usage and unfinished text."""

import re

import msgspec

from ..._model.entities import NO_USAGE, Status, Usage
from ..._model.json_text import decode
from ..._model.payload import Attempt, Failure
from .content import failure_in, failure_of, text_of, usage_of
from .events import Block, Chunk, ChunkEvent, MessageData, Piece, RetryEvent

_STRINGS = msgspec.json.Decoder(list[str] | None)
_GAPS = msgspec.json.Decoder(list[float] | None, strict=False)
_STARTS_WITH_TEXT = re.compile(rb'\["[^"]').match
_BRACKETS = ("block-start", "block-end")


class Attempts:
    def __init__(self, start: float | None, keep_chars: float) -> None:
        """Streamed text is kept up to about `keep_chars` a block: the ledger needs only a preview."""
        self.last = Attempt(start)
        self.all = [self.last]
        self.stop_reason: str | None = None
        self.first_token: float | None = None
        self.has_token = False
        self._keep_chars = keep_chars
        self._spent = NO_USAGE
        self._usage = NO_USAGE
        self._attempt_has_token = False
        self._parts: dict[tuple[str, int | None], _Part] = {}

    @property
    def usage(self) -> Usage:
        """Failed attempts were paid for too."""
        return self._usage if self._spent is NO_USAGE else self._spent + self._usage

    def streamed(self) -> list[Block]:
        """What the last attempt has sent, unless it failed."""
        return [part.block() for part in self._parts.values()]

    def chunk(self, event: ChunkEvent) -> None:
        if event.data.chunk:
            self._loose(event.data.chunk, event.time)
        else:
            self._packed(event.data, event.type, event.time0, keep=True)

    def attempt(self, data: MessageData, time: float | None) -> None:
        """An attempt that gave no message."""
        self._begin(None)
        self._stream(data, keep=True)
        if self.last.status == "unfinished":
            self._close("cancelled", time, None)

    def message(self, data: MessageData, time: float | None) -> None:
        self._begin(None)
        self._stream(data, keep=False)
        if data.usage is not None:
            self._usage = usage_of(data.usage)
        self.last.end, self.last.status = time, "cancelled" if data.interrupted else "ok"
        self._parts = {}

    def retry(self, event: RetryEvent) -> None:
        if event.type == "llm/retry-started":
            self._begin(event.time)
            return
        failure = failure_of(event.data.failure)
        if self.last.status == "unfinished":
            self._close("error", event.time, failure)
        self.last.status, self.last.failure = "error", self.last.failure or failure
        self.last.retry_delay_ms = event.data.delay_ms

    def _stream(self, data: MessageData, keep: bool) -> None:
        for piece in data.stream or ():
            if piece.chunk:
                if piece.chunk.type not in _BRACKETS:
                    self._loose(piece.chunk, piece.time)
            elif keep or not self._attempt_has_token:
                self._packed(piece, piece.type or "", piece.time0, keep)

    def _begin(self, time: float | None) -> None:
        if self.last.status != "unfinished":
            self.last = Attempt(time)
            self.all.append(self.last)
            self._spent, self._usage = self.usage, NO_USAGE
            self._attempt_has_token, self.stop_reason, self._parts = False, None, {}

    def _close(self, status: Status, time: float | None, failure: Failure | None) -> None:
        last, blocks = self.last, self.streamed()
        last.status, last.end, last.failure = status, time, failure
        if status == "error":
            parts = text_of(blocks, "reasoning"), text_of(blocks), *(block.arguments for block in blocks)
            last.discarded, self._parts = "\n\n".join(filter(None, parts)) or None, {}

    def _loose(self, chunk: Chunk, time: float | None) -> None:
        kind = chunk.type or ""
        if kind == "usage":
            self._usage = usage_of(chunk.usage)
            return
        self._begin(None)
        if kind == "finish" and chunk.reason:
            self.stop_reason = chunk.reason.kind
            if chunk.reason.kind == "error":
                self._close("error", time, failure_in(chunk.reason))
        elif kind.endswith("-delta") and ((text := chunk.text or chunk.arguments_delta) or chunk.name):
            self._token(time)
            self._part(kind.removesuffix("-delta"), chunk).add(text or "", self._keep_chars)

    def _packed(self, piece: Piece, kind: str, time: float | None, keep: bool) -> None:
        self._begin(None)
        run = piece.args if kind == "tool-call-chunks" else piece.texts
        if not keep and (piece.name or _STARTS_WITH_TEXT(run)):
            self._token(time)
            return
        try:
            texts = decode(bytes(run), _STRINGS) or []
            first = 0 if piece.name else next((i for i, text in enumerate(texts) if text), None)
            if first and time is not None:
                time += sum((decode(bytes(piece.dt), _GAPS) or [])[:first])
        except (ValueError, msgspec.ValidationError):
            # The first token may have been in this run, so its time is now unknown.
            texts, first, time = [], 0, None
        if first is not None:
            self._token(time)
            if keep:
                self._part(kind.removesuffix("-chunks"), piece).add("".join(texts), self._keep_chars)

    def _token(self, time: float | None) -> None:
        if not self._attempt_has_token:
            self._attempt_has_token, self.last.first_token = True, time
        if not self.has_token:
            self.has_token, self.first_token = True, time

    def _part(self, kind: str, delta: Chunk | Piece) -> "_Part":
        part = self._parts.get((kind, delta.index))
        if part is None:
            part = self._parts[kind, delta.index] = _Part(kind)
        part.id, part.name = part.id or delta.id, part.name or delta.name
        return part


class _Part:
    """A block that is being streamed."""

    def __init__(self, kind: str) -> None:
        self.id: str | None = None
        self.name: str | None = None
        self._kind = kind
        self._texts: list[str] = []
        self._chars = 0

    def add(self, text: str, keep_chars: float) -> None:
        if self._chars <= keep_chars:
            self._texts.append(text)
            self._chars += len(text)

    def block(self) -> Block:
        text = "".join(self._texts)
        if self._kind == "tool-call":
            return Block(type=self._kind, id=self.id, name=self.name, arguments=text)
        return Block(type=self._kind, text=text)
