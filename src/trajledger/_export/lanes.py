"""A plain SVG picture of the three lanes. It holds numbers only, never log text."""

import numpy as np

from .._analysis.words import say
from .._model.block import Floats, kind_mask
from .._model.entities import CALL_KINDS
from .._view.layout import Layout

WIDTH, HEIGHT, _LEFT, _LANE = 720, 48, 44, 16
_IDLE_MS = 10_000
_LANES = (
    ("Input", "#3aa0b8", ("system", "user", "context", "input")),
    ("Model", "#8466cc", ("assistant", "thinking", "compaction")),
    ("Tools", "#d3a24a", CALL_KINDS),
)


def lanes_svg(layout: Layout) -> str | None:
    """None where no record has a time."""
    kept = [(part.folding.kept.block.columns, part.folding.kept.records) for part in layout.parts]
    if not kept:
        return None
    start, end, kind, failed = (
        np.concatenate([getattr(columns, name)[records] for columns, records in kept])
        for name in ("start", "end", "kind", "failed")
    )
    timed = ~np.isnan(start)
    if not timed.any():
        return None
    left, right = _pixels(start[timed], np.fmax(start, end)[timed])
    shapes = []
    for row, (name, colour, kinds) in enumerate(_LANES):
        shapes.append(f'<text y="{row * _LANE + 11}" font-size="11" fill="#808895">{say(name)}</text>')
        in_lane = kind_mask(kind[timed], kinds)
        for paint, drawn in ((colour, in_lane), ("#cf3a3f", in_lane & failed[timed])):
            runs = "".join(
                f"M{a + _LEFT} {row * _LANE + 7}H{b + _LEFT}" for a, b in _runs(left[drawn], right[drawn])
            )
            shapes.append(f'<path d="{runs}" stroke="{paint}" stroke-width="9"/>')
    size = f'width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif">{"".join(shapes)}</svg>'


def _pixels(start: Floats, end: Floats) -> tuple[Floats, Floats]:
    """Real time, with each idle gap cut down."""
    order = np.argsort(start, kind="stable")
    gaps = start[order][1:] - np.maximum.accumulate(end[order])[:-1]
    cut = np.empty_like(start)
    cut[order] = np.concatenate([[0], np.cumsum(np.maximum(gaps - _IDLE_MS, 0))]) + start.min()
    scale = (WIDTH - _LEFT - 2) / max(1, (end - cut).max())
    return (start - cut) * scale, (end - cut) * scale


def _runs(left: Floats, right: Floats) -> list[list[int]]:
    """The stretches of pixels that some bar covers, so that the picture's size has a bound."""
    edges = np.zeros(WIDTH + 1, dtype=np.int64)
    np.add.at(edges, left.astype(np.int64), 1)
    np.add.at(edges, np.maximum(right, left + 2).astype(np.int64), -1)
    changes = np.flatnonzero(np.diff(np.cumsum(edges) > 0, prepend=False))
    return [[int(a), int(b)] for a, b in changes.reshape(-1, 2)]
