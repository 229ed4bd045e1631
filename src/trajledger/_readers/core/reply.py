"""One reply and its request while their pieces come in."""

from math import inf
from sys import intern
from typing import Any

from msgspec.structs import replace

from ..._model.entities import NO_USAGE, PreviewOf, Record, Request, Status, Usage
from ..._model.text import preview
from .messages import Block, Response, size_of

TOKEN_LIMITS = ("max_tokens", "max-tokens", "model_context_window_exceeded", "length", "max_output_tokens")


class Reply:
    def __init__(self, request: Request, record: Record, billing: dict[str, Any] | None = None) -> None:
        """They hold what earlier pieces gave."""
        self.request, self.record, self.key = request, record, record.key
        self.stop, self.usage, self.lines = request.stop_reason, request.usage, request.lines
        self.is_partial = request.output_is_lower_bound or request.usage.output_tokens is None
        self.end = request.end
        # An end that is unknown beside a start stays so: the clock went back.
        self.earliest_end = request.end or (inf if request.start else 0)
        # Of the pieces since.
        self.billing, self.has_calls = billing, False
        self.blocks: list[Block] = []
        self.calls: list[str] = []

    def count(self, response: Response) -> None:
        """Each piece has the usage so far, so the one with the largest output holds."""
        usage, known = response.usage, self.usage
        if usage and (known is NO_USAGE or usage == known or _size(usage) >= _size(known)):
            self.usage, self.billing = usage, response.billing or self.billing

    def settle(self, status: Status) -> None:
        """Brings `request` and `record` up to date."""
        old, stop, usage = self.request, self.stop, self.usage
        lines, (shown, shown_of) = self.lines, self._preview()
        self.request = replace(
            old,
            status=status,
            stop_reason=stop and intern(stop),
            hit_token_limit=stop in TOKEN_LIMITS,
            end=self.end,
            usage=usage,
            output_is_lower_bound=self.is_partial and usage.output_tokens is not None,
            output_bytes=(old.output_bytes or 0) + size_of(self.blocks) if self.is_partial else None,
            lines=lines,
            **self.billing or {},
        )
        self.record = replace(
            self.record, preview=shown, preview_of=shown_of, status=status, end=self.end, lines=lines
        )
        self.blocks, self.calls = [], []

    def _preview(self) -> tuple[str, PreviewOf | None]:
        """The first text, or else the first reasoning, the names of the calls, or the failure."""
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
        return (self.request.error, "failure") if self.request.error and not shown else (shown, shown_of)


def _size(usage: Usage) -> tuple[int, int]:
    return -1 if usage.output_tokens is None else usage.output_tokens, usage.input_tokens or 0
