"""A comparison's rows. Only those that are asked for are read back from the logs."""

import math

from ..._analysis.arguments import meaning_of
from ..._analysis.compare.compared import Compared
from ..._errors import TrajledgerError
from ..._model.entities import Record
from ..._model.text import preview
from ..._store.snapshot import Located
from ..._store.summaries import summary_of
from .lines import Line, lines_of
from .protocol import Amount, PairedRecord, PairedRow, Spent


class Rows:
    def __init__(self, compared: Compared) -> None:
        self._compared, self.lines = compared, lines_of(compared)
        self._requests = [self._first_records(side) for side in (0, 1)]

    def row(self, line: Line) -> PairedRow:
        sides = [self._record(at, each) if each else None for at, each in enumerate((line.a, line.b))]
        if line.step is None:
            return PairedRow(sides, None, None, [], [])
        step = self._compared.steps[line.step]
        names = self._other_arguments(line) if "arguments" in step.differences else []
        return PairedRow(sides, line.step, step.change, list(step.differences), names)

    def _first_records(self, side: int) -> dict[str, int]:
        """Each request's row in the tables, by the key of the first of its records that is shown."""
        records = ((line.a, line.b)[side] for line in reversed(self.lines))
        first = {each.request: each.key for each in records if each and each.kind != "user"}
        requests = self._compared.sides[side].tables.request_rows
        return {first[request.key]: row for row, request in enumerate(requests) if request.key in first}

    def _record(self, side: int, record: Record) -> PairedRecord:
        snapshot, request = self._compared.snapshots[side], self._requests[side].get(record.key)
        return PairedRecord(
            key=record.key,
            kind=record.kind,
            name=record.name,
            preview=record.preview,
            summary=summary_of(snapshot, record),
            status=record.shown_status,
            depth=snapshot.depth(snapshot.by_id[record.agent]) + record.depth,
            spent=None if request is None else self._spent(side, request),
        )

    def _spent(self, side: int, row: int) -> Spent:
        analysis = self._compared.sides[side]
        request, priced = analysis.tables.request_rows[row], analysis.priced
        output, usd = request.usage.output_tokens, float(priced.cost[row])
        output_estimate = request.output_tokens_estimate if request.output_is_lower_bound else None
        usd_estimate = float(priced.estimate[row]) if priced.is_lower_bound[row] else None
        return Spent(
            key=request.result or request.key,
            input_tokens=request.usage.input_tokens,
            output_tokens=None if output is None else Amount(output, output_estimate),
            usd=None if math.isnan(usd) else Amount(usd, usd_estimate),
        )

    def _other_arguments(self, line: Line) -> list[str]:
        calls = zip(self._compared.snapshots, filter(None, (line.a, line.b)), strict=True)
        try:
            texts = [Located(each.by_id[call.agent], 0, call).payload().arguments for each, call in calls]
        except (TrajledgerError, OSError):
            # The rows outlast a file that is gone or rewritten.
            return []
        a, b = (meaning_of(self._compared.folders.removed(text or "")) for text in texts)
        if not (isinstance(a, dict) and isinstance(b, dict)):
            return []
        return [preview(name) for name in a | b if a.get(name) != b.get(name)]
