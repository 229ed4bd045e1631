"""Which usage lines are requests. Many repeat an earlier one, and the running sum can restart."""

from ..._model.entities import NO_USAGE, Usage
from .shapes import Counters, Tokens, UsageRecord

_Figures = tuple[int, int, int, int, int]
_ZERO: _Figures = (0, 0, 0, 0, 0)


class Meter:
    def __init__(self, continues: bool) -> None:
        # Whether the sum was already running before the first line that is read.
        self._continues = continues
        self._previous: Tokens | None = None
        self._sums: set[_Figures] = set()
        self._responses: set[str | None] = set()
        # Of the usage records that no counter has repeated yet.
        self._recorded: set[_Figures] = set()

    def record(self, record: UsageRecord) -> Usage | None:
        if record.response_id and record.response_id in self._responses:
            return None
        self._responses.add(record.response_id)
        if record.usage is None:
            return NO_USAGE
        self._recorded.add(_figures(record.usage))
        return _usage(record.usage)

    def count(self, counters: Counters, is_awaited: bool) -> Usage | None:
        """`is_awaited` says that a response has been written, and its usage has not."""
        total, last, previous = counters.total_token_usage, counters.last_token_usage, self._previous
        if total is None:
            return _usage(last) if last and is_awaited and _is_spent(last) else None
        figures = _figures(total)
        if previous and figures == _figures(previous):
            return None
        last = last or _rise(previous, total)
        spent = _figures(last)
        restarts = figures in (spent, _ZERO)
        # A sum that was seen before is a stale event, unless it starts anew for a response.
        if figures in self._sums and not (restarts and is_awaited):
            return None
        if restarts:
            self._sums.clear()
        self._previous = total
        if figures != _ZERO:
            self._sums.add(figures)
        if spent in self._recorded:
            self._recorded.clear()
            return None
        may_repeat = previous is None and self._continues and not is_awaited
        return _usage(last) if _is_spent(last) and not may_repeat else None


def _figures(tokens: Tokens) -> _Figures:
    """A field that an upgrade adds as 0 has not moved."""
    return (
        tokens.input_tokens or 0,
        tokens.cached_input_tokens or 0,
        tokens.cache_write_input_tokens or 0,
        tokens.output_tokens or 0,
        tokens.reasoning_output_tokens or 0,
    )


def _is_spent(tokens: Tokens) -> bool:
    return bool(tokens.input_tokens or tokens.output_tokens)


def _usage(tokens: Tokens) -> Usage:
    return Usage(
        tokens.input_tokens,
        tokens.cached_input_tokens,
        tokens.cache_write_input_tokens,
        tokens.output_tokens,
        tokens.reasoning_output_tokens,
    )


def _rise(previous: Tokens | None, total: Tokens) -> Tokens:
    rises = [now - then for now, then in zip(_figures(total), _figures(previous or Tokens()), strict=True)]
    if min(rises) < 0:
        return total
    names = Tokens.__struct_fields__
    return Tokens(**{n: rise for n, rise in zip(names, rises, strict=False) if getattr(total, n) is not None})
