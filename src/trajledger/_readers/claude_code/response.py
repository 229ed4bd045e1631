"""One response while its lines come in: a line for each block, each with the usage so far."""

from sys import intern

from msgspec.structs import replace

from ..._model.entities import NO_USAGE, PreviewOf, Record, Request, Status, Usage
from ..._model.text import preview
from .content import usage_of
from .entries import Tokens

_TOKEN_LIMITS = ("max_tokens", "model_context_window_exceeded")


class Response:
    __slots__ = ("calls", "end", "lines", "reasoning", "reply", "request", "stop", "text", "tokens")

    def __init__(self, request: Request, reply: Record) -> None:
        """They hold what earlier lines gave."""
        self.request, self.reply = request, reply
        self.stop, self.end = request.stop_reason, request.end
        # Of the lines since.
        self.lines: tuple[int, ...] = ()
        self.tokens: Tokens | None = None
        self.text = self.reasoning = self.calls = ""

    def count(self, tokens: Tokens) -> None:
        """Keeps the usage with the largest output."""
        if self.tokens is None or _size(tokens) >= _size(self.tokens):
            self.tokens = tokens

    def settle(self, status: Status) -> None:
        """Brings `request` and `reply` up to date."""
        old, stop = self.request, self.stop
        usage, charges, hour_long = usage_of(self.tokens)
        if old.usage is not NO_USAGE and (self.tokens is None or _size(usage) < _size(old.usage)):
            usage, charges, hour_long = old.usage, old.charges, old.cache_write_1h_tokens
        lines, (shown, shown_of) = old.lines + self.lines, self._preview()
        self.request = replace(
            old,
            status=status,
            stop_reason=stop and intern(stop),
            hit_token_limit=stop in _TOKEN_LIMITS,
            end=self.end,
            usage=usage,
            output_is_lower_bound=not stop and usage.output_tokens is not None,
            cache_write_1h_tokens=hour_long,
            charges=charges,
            lines=lines,
        )
        self.reply = replace(
            self.reply, preview=shown, preview_of=shown_of, status=status, end=self.end, lines=lines
        )
        self.lines, self.text, self.reasoning, self.calls = (), "", "", ""

    def _preview(self) -> tuple[str, PreviewOf | None]:
        """The first text, or else the first reasoning, or else the names of the calls."""
        shown, shown_of = self.reply.preview, self.reply.preview_of
        if shown and not shown_of:
            return shown, None
        if self.text:
            return preview(self.text), None
        if self.reasoning and shown_of != "reasoning":
            return preview(self.reasoning), "reasoning"
        if self.calls and shown_of != "reasoning":
            return preview((shown + self.calls).removeprefix(", ")), "calls"
        return shown, shown_of


def _size(counts: Tokens | Usage) -> tuple[int, int]:
    return -1 if counts.output_tokens is None else counts.output_tokens, counts.input_tokens or 0
