"""How each export grows with a session's turns, and with its sub-agents."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import trajledger as tl
from scripts.logs.shapes import Shape, write_shape

from .timing import Ratio, milliseconds, side_by_side

SHAPES: dict[Shape, int] = {"turns": 200, "agents": 50}


def _markdown(session: tl.Session, _: Path) -> str:
    view = session.view(agent="all")
    try:
        return view.to_markdown(max_total_chars=None)
    finally:
        view.close()


EXPORTS: dict[str, Callable[[tl.Session, Path], object]] = {
    "HTML": tl.Session.to_html,
    "HTML with inputs": lambda session, path: session.to_html(path, include_inputs=True),
    "Markdown, uncut": _markdown,
    "NDJSON": tl.Session.to_ndjson,
    "ATIF": tl.Session.to_atif,
}


def growth(program: str, shape: Shape, count: int) -> dict[str, Ratio]:
    """Of ten times `count` over `count`, for each export."""
    with tempfile.TemporaryDirectory() as scratch:
        sessions = []
        for size in (10 * count, count):
            sessions.append(session := tl.open(write_shape(program, shape, size, Path(scratch, str(size)))))
            totals = session.totals()
            if (totals["tool_calls"], totals["agents"]) != (size, 1 + size * (shape == "agents")):
                raise AssertionError(f"The totals of {size} {shape} are {totals}.")

        def ratio(export: Callable[[tl.Session, Path], object]) -> Ratio:
            over, under = (
                partial(milliseconds, partial(export, each, Path(scratch, "out"))) for each in sessions
            )
            return side_by_side(over, under, 3)

        return {name: ratio(export) for name, export in EXPORTS.items()}
