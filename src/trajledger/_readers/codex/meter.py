"""Which usage lines are requests. Many repeat an earlier one, and the running sum can restart."""

from typing import Annotated

from msgspec import Meta, Struct, convert
from msgspec.structs import astuple

from ..._model.entities import NO_USAGE, Usage
from ..values import Json, string

# Bounded, so that a sum of them fits a column.
Count = Annotated[int, Meta(ge=0, le=10**12)]
_Figures = tuple[int, int, int, int, int]
_ZERO: _Figures = (0, 0, 0, 0, 0)


class Tokens(Struct, frozen=True, gc=False):
    """In the order of `Usage`."""

    input_tokens: Count | None = None
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    output_tokens: Count | None = None
    reasoning_output_tokens: Count | None = None


class Counters(Struct, gc=False):
    total_token_usage: Tokens | None = None
    last_token_usage: Tokens | None = None


class Meter:
    def __init__(self, continues: bool) -> None:
        # Whether the sum was already running before the first line that is read.
        self._continues = continues
        self._previous: _Figures | None = None
        self._sums: set[_Figures] = set()
        self._responses: set[str | None] = set()
        # Of the usage records that no counter has repeated yet.
        self._recorded: set[_Figures] = set()

    def read(self, name: str | None, body: Json, is_awaited: bool) -> Usage | None:
        """`is_awaited` says that a response has been written, and its usage has not.

        Raises `ValidationError`.
        """
        if name == "token_count":
            info = body.get("info")
            return None if info is None else self._count(convert(info, Counters, strict=False), is_awaited)
        response, given = string(body.get("response_id")), body.get("usage")
        tokens = None if given is None else convert(given, Tokens, strict=False)
        if response and response in self._responses:
            return None
        self._responses.add(response)
        if tokens is None:
            return NO_USAGE
        self._recorded.add(_figures(tokens))
        return Usage(*astuple(tokens))

    def _count(self, counters: Counters, is_awaited: bool) -> Usage | None:
        total, last, previous = counters.total_token_usage, counters.last_token_usage, self._previous
        if total is None:
            return _spent(last) if last and is_awaited else None
        figures = _figures(total)
        if figures == previous:
            return None
        last = last or _rise(previous, total)
        restarts = figures == _ZERO or (figures[0] == (last.input_tokens or 0) and figures == _figures(last))
        # A sum that was seen before is a stale event, unless it starts anew for a response.
        if figures in self._sums and not (restarts and is_awaited):
            return None
        if restarts:
            self._sums.clear()
        self._previous = figures
        if figures != _ZERO:
            self._sums.add(figures)
        if self._recorded and _figures(last) in self._recorded:
            self._recorded.clear()
            return None
        may_repeat = previous is None and self._continues and not is_awaited
        return None if may_repeat else _spent(last)


def _figures(tokens: Tokens) -> _Figures:
    """A field that an upgrade adds as 0 has not moved."""
    prompt, read, written, output, reasoning = astuple(tokens)
    return prompt or 0, read or 0, written or 0, output or 0, reasoning or 0


def _spent(tokens: Tokens) -> Usage | None:
    return Usage(*astuple(tokens)) if tokens.input_tokens or tokens.output_tokens else None


def _rise(previous: _Figures | None, total: Tokens) -> Tokens:
    rises = [now - then for now, then in zip(_figures(total), previous or _ZERO, strict=True)]
    if min(rises) < 0:
        return total
    return Tokens(*(None if own is None else rise for own, rise in zip(astuple(total), rises, strict=True)))
