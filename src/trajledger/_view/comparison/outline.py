"""What the browser knows of a comparison before it has any row."""

from collections import Counter
from typing import get_args

import pandas as pd

from ..._analysis.compare.compared import Compared
from ..._analysis.compare.steps import Change
from ..._analysis.compare.totals import unpriced_requests
from ..._model.text import preview
from ..evaluation import evaluation_of
from ..protocol.frame import History
from .lines import Line
from .protocol import Amount, ComparedRun, ComparedTotal, ComparisonOutline, Measure, StepCount

_BOUND_FLAGS = {"output_tokens": "output_is_lower_bound", "cost_usd": "cost_is_lower_bound"}


def outline_of(compared: Compared, lines: list[Line]) -> ComparisonOutline:
    changes = [step.change for step in compared.steps]
    counts = Counter(changes)
    differences = [
        row
        for row, (_, _, step) in enumerate(lines)
        if step is not None and changes[step] != "same" and (step == 0 or changes[step - 1] == "same")
    ]
    return ComparisonOutline(
        runs=[_run(compared, side) for side in (0, 1)],
        totals=[
            ComparedTotal(measure, [_amount(compared, measure, side) for side in (0, 1)])
            for measure in get_args(Measure)
        ],
        counts=[StepCount(change, counts[change]) for change in get_args(Change) if counts[change]],
        rows=len(lines),
        differences=differences,
        parting_step=lines[differences[0]].step if differences else None,
    )


def _run(compared: Compared, side: int) -> ComparedRun:
    analysis, snapshot = compared.sides[side], compared.snapshots[side]
    models = Counter(request.model for request in analysis.tables.request_rows if request.model)
    return ComparedRun(
        title=preview(snapshot.title),
        start=analysis.tables.span()[0],
        model=preview(models.most_common(1)[0][0]) if models else None,
        history=History(True, 1, snapshot.cut_short),
        unpriced=unpriced_requests(analysis),
        abandoned_calls=compared.abandoned_calls(side),
        problems=len(snapshot.problems),
        evaluation=evaluation_of(snapshot.main.metadata),
    )


def _amount(compared: Compared, measure: str, side: int) -> Amount | None:
    totals = compared.totals["ab"[side]]
    if pd.isna(totals[measure]):
        return None
    is_bound = measure in _BOUND_FLAGS and compared.bounds[side][_BOUND_FLAGS[measure]]
    is_guess = measure.endswith("_tokens") and compared.snapshots[side].sum_kind == "estimate"
    return Amount(
        float(totals[measure]), float(totals[f"{measure}_estimate"]) if is_bound else None, is_guess
    )
