"""Answers the browser's calls about two runs. Each method is named after its call in `protocol.CALLS`."""

from functools import cached_property
from typing import Any

import msgspec

from ..._analysis.compare.compared import Compared
from ..._analysis.rates import Prices
from ..._store.whole import Whole
from ..analysis import ViewAnalysis
from ..answers import Answers
from ..controller import Controller
from ..protocol.calls import CALLS
from ..protocol.controls import Look
from ..state import ViewState
from ..windows import MOST_ROWS
from . import protocol
from .outline import outline_of
from .rows import Rows

# Enough for the pages that the browser first asks for.
_ROWS_AROUND = 110


class ComparisonAnswers:
    def __init__(self, a: Whole, b: Whole, prices: Prices | None = None) -> None:
        """Loads both sessions, and aligns them as they are now."""
        self._sides = [(whole, ViewAnalysis(prices, whole.tables)) for whole in (a, b)]
        self.compared = Compared(*(analysis.of(whole.snapshot()) for whole, analysis in self._sides))
        self._inspected: dict[int, Answers] = {}

    def answer(self, op: str, args: Any) -> Any:
        """`args` are JSON values, and msgspec can encode the answer."""
        return getattr(self, op)(msgspec.convert(args, protocol.CALLS[op][0]))

    def frame(self, look: Look) -> protocol.ComparisonFrame:
        outline = self.outline(None)
        start = max(0, next(iter(outline.differences), 0) - _ROWS_AROUND)
        rows = self.rows(protocol.PairedRowsCall(start, 2 * _ROWS_AROUND))
        return protocol.ComparisonFrame(look, outline, start, rows)

    def outline(self, _: None) -> protocol.ComparisonOutline:
        return outline_of(self.compared, self._rows.lines)

    def rows(self, call: protocol.PairedRowsCall) -> list[protocol.PairedRow]:
        lines = self._rows.lines[call.start : call.start + min(call.count, MOST_ROWS)]
        return list(map(self._rows.row, lines))

    def inspect(self, call: protocol.InspectCall) -> Any:
        if call.side not in self._inspected:
            (whole, analysis), display = self._sides[call.side], _NoDisplay()
            controller = Controller(whole.store, ViewState(), display, analysis)
            self._inspected[call.side] = Answers(controller, display)
        arguments = msgspec.convert(call.args, CALLS[call.op][0])
        return getattr(self._inspected[call.side], call.op)(arguments)

    @cached_property
    def _rows(self) -> Rows:
        return Rows(self.compared)


class _NoDisplay:
    """The inspector asks for all that it shows."""

    def _ignore(self, *_: Any, **__: Any) -> None:
        pass

    show_frame = show_findings = show_notes = show_progress = state_changed = _ignore
