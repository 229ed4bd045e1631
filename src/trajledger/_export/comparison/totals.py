"""The totals of a comparison, in words."""

from collections.abc import Callable, Sequence

import pandas as pd

from ..._analysis.bounds import Row
from ..._analysis.words import bounded_count, bounded_dollars, dollars, duration
from ..wording import bound_html
from .markup import cell, faint, row, table

_UNKNOWN = "unknown"
_HEADS = ("a", "b", "b − a", "b / a")
_NAMES = {
    "cost_usd": "Estimated cost", "wall_ms": "Wall time", "model_ms": "Model", "tools_ms": "Tools",
    "compaction_ms": "Compaction", "retries_ms": "Retries", "waiting_ms": "Waiting",
}  # fmt: skip
_FLAGS = {
    "output_tokens": "output_is_lower_bound",
    "reasoning_tokens": "output_is_lower_bound",
    "cost_usd": "cost_is_lower_bound",
}


def totals_text(totals: pd.DataFrame, bounds: Sequence[Row]) -> str:
    lines = {_name(measure): _figures(totals, measure, bounds, brief=True) for measure in _measures(totals)}
    return pd.DataFrame.from_dict(lines, orient="index", columns=list(_HEADS)).to_string()


def totals_html(totals: pd.DataFrame, bounds: Sequence[Row]) -> str:
    """Cost and time, and beside them the counts. A measure that neither log has is left out."""
    shown = [
        each for each in _measures(totals) if each in _NAMES or totals.loc[each, ["a", "b"]].notna().any()
    ]
    groups = [each for each in shown if each in _NAMES], [each for each in shown if each not in _NAMES]
    head = row(cell("", name="th"), *(cell(each, "text-align:right", name="th") for each in _HEADS))
    return "".join(
        '<div style="display:inline-block;vertical-align:top;margin-right:28px">'
        f"{table([head, *(_row(totals, measure, bounds) for measure in group)], 'white-space:nowrap')}</div>"
        for group in groups
    )


def _measures(totals: pd.DataFrame) -> list[str]:
    """An estimate is shown beside its lower bound."""
    return [each for each in totals.index if not each.endswith("_estimate")]


def _row(totals: pd.DataFrame, measure: str, bounds: Sequence[Row]) -> str:
    figures = map(bound_html, *(_figures(totals, measure, bounds, brief=brief) for brief in (True, False)))
    is_part = measure.endswith("_ms") and measure != "wall_ms"
    return row(
        cell(_name(measure), "padding-left:24px" if is_part else ""),
        *(cell(faint(each) if each in (_UNKNOWN, "=") else each, "text-align:right") for each in figures),
    )


def _name(measure: str) -> str:
    return _NAMES.get(measure, measure.replace("_", " ").capitalize())


def _figures(totals: pd.DataFrame, measure: str, bounds: Sequence[Row], *, brief: bool) -> list[str]:
    # Two lower bounds say nothing of their difference, so their estimates are compared.
    compared = f"{measure}_estimate" if f"{measure}_estimate" in totals.index else measure
    own, (*estimates, difference, ratio) = (
        totals.loc[[measure, compared]].astype("float64").to_numpy().tolist()
    )
    flags = [measure in _FLAGS and side[_FLAGS[measure]] for side in bounds]
    words: Callable[[float], str] = "{:,.0f}".format
    if measure in _NAMES:
        words = dollars if measure == "cost_usd" else duration

    def side(value: float, estimate: float, is_bound: bool) -> str:
        if pd.isna(value) or not is_bound:
            return _UNKNOWN if pd.isna(value) else words(value)
        if measure == "cost_usd":
            return bounded_dollars(value, estimate, brief=brief)
        return bounded_count(int(value), int(estimate), brief=brief)

    sides, sign = list(map(side, own, estimates, flags)), "≈ " * any(flags)
    if pd.isna(difference) or (sign and compared == measure):
        return [*sides, "", ""]
    return [*sides, *_change(difference, ratio, words, sign, is_cost=measure == "cost_usd")]


def _change(
    difference: float, ratio: float, words: Callable[[float], str], sign: str, *, is_cost: bool
) -> tuple[str, str]:
    """`sign` marks an estimate, of which a count is good for two digits."""
    if abs(difference) < 1e-12:
        return sign + words(0) if sign else "=", ""
    if sign and not is_cost:
        difference = float(f"{difference:.2g}")
    change = f"{sign}{'+' if difference > 0 else '−'}{words(abs(difference))}"
    return change, "" if pd.isna(ratio) else f"{sign}{ratio:{',.2f' if ratio >= 0.1 else '.2g'}}×"
