"""One reply and its request while their pieces come in."""

from sys import intern
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..._model.entities import NO_USAGE, PreviewOf, Record, Request, Status, Usage
from ..._model.text import preview
from .messages import Block, size_of

TOKEN_LIMITS = ("max_tokens", "max-tokens", "model_context_window_exceeded", "length", "max_output_tokens")
_MEDIA = ("file", "document", "audio", "video")


class Reply(Struct, gc=False):
    """`request` and `record` are as they were when it last settled."""

    request: Request
    record: Record
    lines: tuple[int, ...]
    end: float | None
    usage: Usage = NO_USAGE
    billing: dict[str, Any] | None = None
    stop: str | None = None
    is_partial: bool = True
    has_calls: bool = False
    # Of the pieces since it settled.
    blocks: list[Block] = []
    calls: list[str] = []

    @classmethod
    def resumed(cls, request: Request, record: Record) -> "Reply":
        usage = request.usage
        is_partial = request.output_is_lower_bound or usage.output_tokens is None
        return cls(request, record, request.lines, request.end, usage, None, request.stop_reason, is_partial)

    def settle(self, status: Status) -> None:
        """Brings `request` and `record` up to date."""
        stop, usage, lines, end = self.stop, self.usage, self.lines, self.end
        shown, shown_of = self._preview()
        request = replace(
            self.request,
            status=status,
            stop_reason=stop and intern(stop),
            hit_token_limit=stop in TOKEN_LIMITS,
            end=end,
            usage=usage,
            output_is_lower_bound=self.is_partial and usage.output_tokens is not None,
            output_bytes=(self.request.output_bytes or 0) + size_of(self.blocks) if self.is_partial else None,
            lines=lines,
        )
        self.request = replace(request, **self.billing) if self.billing else request
        self.record = replace(
            self.record, lines=lines, preview=shown, status=status, end=end, preview_of=shown_of
        )
        self.blocks, self.calls = [], []

    def _preview(self) -> tuple[str, PreviewOf | None]:
        """The first text, or else the first reasoning, the names of the calls, the failure, or its media."""
        shown, shown_of = self.record.preview, self.record.preview_of
        if shown and not shown_of:
            return shown, None
        reasoning = ""
        for block in self.blocks:
            if block.type == "text" and (text := block.text.lstrip()):
                return preview(text), None
            if block.type == "reasoning":
                reasoning = reasoning or block.text.lstrip()
        if reasoning and shown_of != "reasoning":
            return preview(reasoning), "reasoning"
        if self.calls and shown_of != "reasoning":
            return preview(", ".join([shown, *self.calls] if shown else self.calls)), "calls"
        if shown:
            return shown, shown_of
        if self.request.error:
            return self.request.error, "failure"
        kinds = [block.name for block in self.blocks if block.type == "other"]
        return ", ".join(kind for kind in _MEDIA if kind in kinds), shown_of
