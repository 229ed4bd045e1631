"""Says in English what an excerpt holds, for Markdown and the static fallback."""

from .._store.details import timestamp
from .._view.protocol import Controls, Totals
from .._view.state import ALL_AGENTS


def time_text(milliseconds: float) -> str:
    return f"{timestamp(milliseconds):%Y-%m-%d %H:%M:%S.%f}"[:-3] + " UTC"


def duration_text(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.2f} s"


def totals_text(totals: Totals) -> str:
    figures = {
        "turn": totals.turns,
        "request": totals.requests,
        "tool call": totals.tool_calls,
        "failure": totals.failures or None,
        "input token": totals.usage.input_tokens,
        "output token": totals.usage.output_tokens,
    }
    return " · ".join(f"{n:,} {name}{'s' * (n != 1)}" for name, n in figures.items() if n is not None)


def filters_text(filters: Controls) -> str:
    """It quotes the query and an agent's id, so it needs escaping like log text."""
    times, places = filters.time_range, filters.position_range
    parts = [
        "all agents" if filters.agent == ALL_AGENTS else f"agent {filters.agent}",
        times and f"from {time_text(times[0])} to {time_text(times[1])}",
        places and f"records {places[0] + 1:.0f} to {places[1] + 1:.0f}",
        filters.kinds is not None and f"kinds {', '.join(filters.kinds) or 'none'}",
        filters.query and f'containing "{filters.query}"',
        filters.failures_only and "failures only",
        filters.shown is not None and f"{filters.shown:,} keys chosen in Python",
    ]
    return "; ".join(part for part in parts if isinstance(part, str) and part)
