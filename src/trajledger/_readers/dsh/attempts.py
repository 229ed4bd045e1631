"""Follows the streamed attempts of one request: first tokens, failures, usage and unfinished text."""

import re
from io import StringIO

import msgspec

from ..._model.entities import NO_USAGE, Usage
from ..._model.json_text import decode
from ..._model.payload import Attempt, Failure
from ..core.messages import Block, BlockType, text_of
from .decoding import failure_in, failure_of, usage_of
from .events import Chunk, Event, MessageData, Piece, RetryData, Tokens

OUTPUT_KINDS = ("assistant/message", "assistant/attempt", "assistant/chunk", "llm/retry", "llm/retry-started")

_STRINGS = msgspec.json.Decoder(list[str] | None)
_GAPS = msgspec.json.Decoder(list[float] | None, strict=False)
_STARTS_WITH_TEXT = re.compile(rb'\["[^"]').match
_BRACKETS = ("block-start", "block-end")
_TYPES: dict[str, BlockType] = {"text": "text", "reasoning": "reasoning", "tool-call": "call"}


class Attempts:
    def __init__(self, start: float | None, keep_chars: float) -> None:
        """Streamed text is kept up to about `keep_chars` a block: the ledger needs only a preview."""
        self.last = Attempt(start)
        self.all = [self.last]
        self.stop_reason: str | None = None
        self.first_token: float | None = None
        self.has_token = self._attempt_has_token = False
        self._keep_chars = keep_chars
        self._spent = NO_USAGE
        self._tokens: Tokens | None = None
        # The blocks that are being streamed, by their kind and index.
        self._parts: dict[tuple[str, int | None], tuple[Block, StringIO]] = {}

    def usage(self) -> Usage:
        """Failed attempts were paid for too."""
        return usage_of(self._tokens) if self._spent is NO_USAGE else self._spent + usage_of(self._tokens)

    def streamed(self) -> list[Block]:
        """What the last attempt has sent, unless it failed."""
        return [Block(each.type, text.getvalue(), each.name, each.id) for each, text in self._parts.values()]

    def read(self, event: Event) -> None:
        """One of `OUTPUT_KINDS`."""
        data: MessageData | Piece | RetryData = event.data
        if isinstance(data, MessageData):
            self._whole(data, event.time, is_reply=event.kind == "assistant/message")
        elif isinstance(data, Piece):
            if data.chunk:
                self._loose(data.chunk, event.time)
            else:
                self._packed(data, event.type, event.time0, keep=True)
        elif event.kind == "llm/retry-started":
            self._begin(event.time)
        else:
            if self.last.status == "unfinished":
                self._fail(event.time, None)
            self.last.status, self.last.retry_delay_ms = "error", data.delay_ms
            self.last.failure = self.last.failure or failure_of(data.failure)

    def _whole(self, data: MessageData, time: float | None, is_reply: bool) -> None:
        """An attempt that is logged once it has ended. A reply has its text beside the stream."""
        self._begin(None)
        for piece in data.stream or ():
            if chunk := piece.chunk:
                if chunk.type not in _BRACKETS:
                    self._loose(chunk, piece.time)
            elif not (is_reply and self._attempt_has_token):
                self._packed(piece, piece.type or "", piece.time0, keep=not is_reply)
        if is_reply:
            self._tokens, self._parts = data.usage or self._tokens, {}
        if is_reply or self.last.status == "unfinished":
            self.last.end, self.last.status = time, "ok" if is_reply and not data.interrupted else "cancelled"

    def _begin(self, time: float | None) -> None:
        if self.last.status != "unfinished":
            self.last = Attempt(time)
            self.all.append(self.last)
            self._spent, self._tokens = self.usage(), None
            self._attempt_has_token, self.stop_reason, self._parts = False, None, {}

    def _fail(self, time: float | None, failure: Failure | None) -> None:
        last, blocks = self.last, self.streamed()
        parts = text_of(blocks, "reasoning"), text_of(blocks), text_of(blocks, "call", "\n\n")
        last.status, last.end, last.failure = "error", time, failure
        last.discarded, self._parts = "\n\n".join(filter(None, parts)) or None, {}

    def _loose(self, chunk: Chunk, time: float | None) -> None:
        kind = chunk.type or ""
        if kind == "usage":
            self._tokens = chunk.usage
            return
        self._begin(None)
        if kind == "finish" and chunk.reason:
            self.stop_reason = chunk.reason.kind
            if chunk.reason.kind == "error":
                self._fail(time, failure_in(chunk.reason))
        elif kind.endswith("-delta") and ((text := chunk.text or chunk.arguments_delta) or chunk.name):
            self._token(time)
            self._keep(kind.removesuffix("-delta"), chunk, text or "")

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
                self._keep(kind.removesuffix("-chunks"), piece, "".join(texts))

    def _token(self, time: float | None) -> None:
        if not self._attempt_has_token:
            self._attempt_has_token, self.last.first_token = True, time
        if not self.has_token:
            self.has_token, self.first_token = True, time

    def _keep(self, kind: str, delta: Chunk | Piece, text: str) -> None:
        if (part := self._parts.get((kind, delta.index))) is None:
            block = Block(_TYPES[kind]) if kind in _TYPES else Block("other", name=kind)
            part = self._parts[kind, delta.index] = block, StringIO()
        block, kept = part
        if block.type == "call":
            block.id, block.name = block.id or delta.id, block.name or delta.name
        if kept.tell() <= self._keep_chars:
            kept.write(text)
