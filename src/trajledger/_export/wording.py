"""Says what an excerpt holds, for Markdown and the static fallback."""

from collections.abc import Iterable

from .._analysis.findings.advice import advice_on, saving_text
from .._analysis.reported import higher_text
from .._analysis.run_sums import SUM_WORDS
from .._analysis.words import bounded_count, bounded_dollars, counted, dollars, duration, say
from .._store.details import timestamp
from .._view.layout import Layout
from .._view.protocol.controls import Controls
from .._view.protocol.findings import FindingRow
from .._view.protocol.notes import Note
from .._view.protocol.totals import Cost, Totals
from .._view.state import ALL_AGENTS, ALL_BRANCHES, LIVE_BRANCH


def time_text(milliseconds: float) -> str:
    return f"{timestamp(milliseconds):%Y-%m-%d %H:%M:%S.%f}"[:-3] + " UTC"


def duration_text(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.2f} s"


def bound_html(brief: str, words: str) -> str:
    """A figure in its two wordings. The estimate is set below, and a lower bound is read out in words."""
    if brief == words:
        return brief
    least, _, about = brief.removesuffix(")").partition(" (")
    aside = (
        about and f' <span style="display:block;font-size:11px;font-weight:400;opacity:0.7">{about}</span>'
    )
    return f'<span role="img" title="{words}" aria-label="{words}">{least}{aside}</span>'


def totals_text(layout: Layout, cost: Cost | None) -> str:
    unknown = [stream[0].agent.unknown for stream in layout.streams]
    lacks = frozenset.intersection(*unknown) if unknown else frozenset()
    figures = [
        *_figures(layout.totals, lacks),
        *([say("tokens are {}", say(SUM_WORDS[kind]))] if (kind := layout.totals.sum_kind) else []),
        *filter(None, [_cost_text(cost) if cost else None]),
        *([say("the log's own total: {}", higher_text(cost.reported))] if cost and cost.reported else []),
        *[say("requests not recorded")] * ("requests" in lacks),
        *[say("tool calls not recorded")] * ("tool_calls" in lacks),
        *[say("tool failures not recorded")] * ("tool_errors" in lacks and layout.totals.tool_calls > 0),
    ]
    others = layout.elsewhere and " · ".join(_figures(layout.elsewhere, lacks))
    return " · ".join(figures) + (say(". Other branches, not counted here: {}.", others) if others else "")


def _cost_text(cost: Cost) -> str | None:
    if cost.usd is None:
        return say("price unknown") if cost.without_price else None
    lacking = cost.without_price + cost.without_usage
    amount = bounded_dollars(cost.usd, cost.usd_estimate, sign="≈ ")
    return amount + say(" without {}", counted(lacking, "unpriced request")) * bool(lacking)


def stakes_text(finding: FindingRow) -> str:
    """What follows a finding's title."""
    about, sign = "≈ " * finding.is_estimated, say("at least ") if finding.cost_is_lower_bound else "≈ "
    saved = saving_text(finding.saving_ms, finding.saving_usd, about, sign)
    facts = [
        finding.start and time_text(finding.start),
        finding.time_ms and say("{} at stake", about + duration(finding.time_ms)),
        finding.cost_usd and sign + dollars(finding.cost_usd),
        advice_on(finding.kind, finding.reason) + saved,
        finding.is_part and say("the rest of its evidence is left out"),
    ]
    return "".join(f" · {fact}" for fact in facts if fact)


def place_text(note: Note) -> str:
    """What an annotation is on."""
    if not note.found or note.kind is None:
        return say("the whole session" if note.found else "a record that is gone")
    count = len(note.target.rows if note.target.until else note.target.keys)
    return say(note.kind) if count == 1 else say("{}, first {}", counted(count, "record"), say(note.kind))


def _figures(totals: Totals, lacks: frozenset[str]) -> list[str]:
    figures = {
        "turn": totals.turns,
        "request": None if "requests" in lacks else totals.requests,
        "tool call": None if "tool_calls" in lacks else totals.tool_calls,
        "failure": totals.failures or None,
        "input token": totals.usage.input_tokens,
    }
    words = [counted(count, name) for name, count in figures.items() if count is not None]
    if (output := totals.usage.output_tokens) is not None:
        words.append(bounded_count(output, totals.output_estimate, "output token"))
    return words


def filters_text(filters: Controls, layout: Layout) -> str:
    """It quotes the query and ids, so it needs escaping like log text."""
    has_branches = any(stream[0].agent.tree.limbs for stream in layout.streams)
    branch_names = {LIVE_BRANCH: say("the live branch"), ALL_BRANCHES: say("all branches")}
    times, places = filters.time_range, filters.position_range
    parts = [
        say("all agents") if filters.agent == ALL_AGENTS else say("agent {}", filters.agent),
        has_branches and branch_names.get(filters.branch, say("branch {}", filters.branch)),
        times and say("from {} to {}", *map(time_text, times)),
        places and say("records {:.0f} to {:.0f}", places[0] + 1, places[1] + 1),
        filters.kinds is not None and say("kinds {}", _listed(filters.kinds)),
        filters.actions is not None and say("actions {}", _listed(filters.actions)),
        filters.query and say('matching "{}"' if filters.regex else 'containing "{}"', filters.query),
        filters.failures_only and say("failures only"),
        filters.shown is not None and say("{:,} chosen keys", filters.shown),
    ]
    return "; ".join(part for part in parts if isinstance(part, str) and part)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(say, names)) or say("none")
