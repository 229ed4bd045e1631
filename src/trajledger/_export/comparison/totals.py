"""The totals of a comparison, in words."""

from collections.abc import Callable

import pandas as pd

from ..._analysis.words import dollars, duration
from .markup import cell, faint, row, table

_UNKNOWN = "unknown"
_HEADS = ("a", "b", "b − a", "b / a")
_NAMES = {
    "cost_usd": "Estimated cost", "wall_ms": "Wall time", "model_ms": "Model", "tools_ms": "Tools",
    "compaction_ms": "Compaction", "retries_ms": "Retries", "waiting_ms": "Waiting",
}  # fmt: skip


def totals_text(totals: pd.DataFrame) -> str:
    lines = {_name(measure): _figures(totals, measure) for measure in totals.index}
    return pd.DataFrame.from_dict(lines, orient="index", columns=list(_HEADS)).to_string()


def totals_html(totals: pd.DataFrame) -> str:
    """Cost and time, and beside them the counts. A measure that neither log has is left out."""
    shown = [each for each in totals.index if each in _NAMES or totals.loc[each, ["a", "b"]].notna().any()]
    groups = [each for each in shown if each in _NAMES], [each for each in shown if each not in _NAMES]
    head = row(cell("", name="th"), *(cell(each, "text-align:right", name="th") for each in _HEADS))
    return "".join(
        '<div style="display:inline-block;vertical-align:top;margin-right:28px">'
        f"{table([head, *(_row(totals, measure) for measure in group)], 'white-space:nowrap')}</div>"
        for group in groups
    )


def _row(totals: pd.DataFrame, measure: str) -> str:
    figures = _figures(totals, measure)
    is_part = measure.endswith("_ms") and measure != "wall_ms"
    return row(
        cell(_name(measure), "padding-left:24px" if is_part else ""),
        *(cell(faint(each) if each in (_UNKNOWN, "=") else each, "text-align:right") for each in figures),
    )


def _name(measure: str) -> str:
    return _NAMES.get(measure, measure.replace("_", " ").capitalize())


def _figures(totals: pd.DataFrame, measure: str) -> list[str]:
    a, b, difference, ratio = totals.loc[[measure]].astype("float64").iloc[0].tolist()
    words: Callable[[float], str] = "{:,.0f}".format
    if measure in _NAMES:
        words = dollars if measure == "cost_usd" else duration
    sides = [_UNKNOWN if pd.isna(each) else words(each) for each in (a, b)]
    if pd.isna(difference) or abs(difference) < 1e-12:
        return [*sides, "" if pd.isna(difference) else "=", ""]
    change = f"{'+' if difference > 0 else '−'}{words(abs(difference))}"
    return [*sides, change, "" if pd.isna(ratio) else f"{ratio:{',.2f' if ratio >= 0.1 else '.2g'}}×"]
