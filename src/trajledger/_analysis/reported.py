"""Where the log's own sums are higher than what its requests add up to."""

from msgspec import Struct

from .._model.entities import Reported, Usage
from .words import counted, dollars

# Two price lists round differently.
_LEAST_SHARE, _LEAST_USD = 0.005, 0.005


class HigherTotals(Struct, frozen=True):
    """The log's own figures. Each is None unless it is higher than ours."""

    cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None


def higher_totals(reported: Reported | None, usage: Usage, cost_usd: float | None) -> HigherTotals | None:
    if reported is None:
        return None
    theirs, ours = reported.cost_usd or 0, cost_usd or 0
    prompt, output = reported.usage.input_tokens or 0, reported.usage.output_tokens or 0
    found = HigherTotals(
        theirs if theirs - ours > max(_LEAST_SHARE * ours, _LEAST_USD if ours else 0) else None,
        prompt if prompt > (usage.input_tokens or 0) else None,
        output if output > (usage.output_tokens or 0) else None,
    )
    return found if found.cost_usd or found.input_tokens or found.output_tokens else None


def higher_text(higher: HigherTotals) -> str:
    figures = (
        higher.cost_usd and dollars(higher.cost_usd),
        higher.input_tokens and counted(higher.input_tokens, "input token"),
        higher.output_tokens and counted(higher.output_tokens, "output token"),
    )
    return ", ".join(figure for figure in figures if figure)
