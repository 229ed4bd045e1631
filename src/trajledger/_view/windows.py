"""The rows that the browser gets, with their request points and fold summaries."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from .._model.block import Ints, turn_code
from .._store.summaries import summary_of
from .branches import fork_at
from .folding import FOLD_LEVELS, IN_CALLS, IN_INHERITED, SHOWN
from .layout import Layout, Part
from .protocol.ledger import Fold, Folded, Point, Row, Viewport, Window
from .state import turn_key

MOST_ROWS = 600
MOST_POINTS = 3
# The key of a folded row or a run's heading is its first record's, after one of these.
FOLD_PREFIX, RUN_PREFIX = "fold:", "run:"


def window(layout: Layout, revision: int, start: int, count: int, shift: int = 0) -> Window:
    count = max(0, min(count, MOST_ROWS))
    start = max(0, min(start, layout.total - count))
    rows = [row_at(layout, *layout.row(index)) for index in range(start, min(start + count, layout.total))]
    ends = [i for i, part in enumerate(layout.parts) if part.block_number == len(part.agent.blocks) - 1]
    waiting = [each for end in ends for each in _requests_above(layout, end, None)[0]]
    trailing = [_point(layout, *each) for each in waiting[-MOST_POINTS:]]
    return Window(revision, layout.total, start, rows, trailing, shift)


def window_at(layout: Layout, revision: int, viewport: Viewport) -> Window:
    """The rows that the browser asked for, moved along with its anchor row."""
    key = viewport.anchor or ""
    anchor = layout.snapshot.find(key.removeprefix(FOLD_PREFIX).removeprefix(RUN_PREFIX))
    index = layout.index_of(anchor) if anchor else None
    if index and key.startswith(RUN_PREFIX):
        number, row = layout.row(index)
        index -= layout.parts[number].folding.is_heading(row - 1)
    shift = 0 if index is None else index - viewport.anchor_index
    return window(layout, revision, viewport.start + shift, viewport.count, shift)


def folds_over(part: Part, index: int) -> list[Fold]:
    """The folds that could hide a block's record, as open."""
    block = part.folding.kept.block
    record, reply = block.records[index], block.columns.reply[index]
    return [
        *([Fold("calls", block.records[reply].key, False)] if reply >= 0 else []),
        *(
            [Fold("turn", turn_key(record.agent, turn_code(record)), False)]
            if record.turn is not None
            else []
        ),
        *([Fold("inherited", record.agent, False)] if record.inherited else []),
    ]


def row_at(layout: Layout, number: int, row: int) -> Row:
    part = layout.parts[number]
    folding, block = part.folding, part.folding.kept.block
    slot = int(folding.rows[row])
    index, level = int(folding.kept.records[slot]), int(folding.level[slot])
    record, opens = block.records[index], bool(folding.opens[slot])
    request = block.request_answered_by(record)
    requests, more_points = _requests_above(layout, number, slot) if level in (SHOWN, IN_CALLS) else ([], 0)
    folds = []
    if opens and record.turn is not None and level == SHOWN:
        key = turn_key(record.agent, turn_code(record))
        folds.append(Fold("turn", key, layout.folds.turn_is_folded(key)))
    if record.kind == "assistant" and level == SHOWN and index in block.columns.reply[folding.kept.records]:
        folds.append(Fold("calls", record.key, layout.folds.calls_are_folded(record.key)))
    shown = Row(
        key=record.key if level == SHOWN else FOLD_PREFIX + record.key,
        kind=record.kind,
        agent=record.agent,
        run=record.run,
        is_run_heading=False,
        turn=record.turn,
        opens_section=opens and level != IN_INHERITED,
        name=record.name,
        preview=record.preview,
        preview_of=record.preview_of,
        result=record.result_preview,
        summary=summary_of(layout.snapshot, record) if level == SHOWN else None,
        hit=folding.kept.hits.get(index) or None,
        status=record.shown_status,
        attempts=request.attempts if request else 1,
        truncated=request is not None and request.hit_token_limit,
        images=record.images,
        depth=record.depth,
        inherited=record.inherited,
        branch=part.agent.tree.number(record.branch),
        fork=fork_at(part.agent.tree, record.key),
        timed=record.start is not None,
        points=[_point(layout, *each) for each in requests],
        more_points=more_points,
        folds=folds,
        folded=None if level == SHOWN else _folded(layout, number, row),
    )
    if folding.is_heading(row):
        blank: dict[str, Any] = {"points": [], "more_points": 0, "folds": [], "folded": None}
        return replace(shown, key=RUN_PREFIX + record.key, is_run_heading=True, **blank)
    return shown


def _requests_above(layout: Layout, number: int, slot: int | None) -> tuple[list[tuple[Part, int]], int]:
    """The last requests above a kept record, or with no slot after a block's last, and how many more.

    They include those that earlier blocks had no row for.
    """
    found: list[tuple[Part, Ints]] = []
    while True:
        part = layout.parts[number]
        kept = part.folding.kept
        slot = len(kept.records) if slot is None else slot
        found.append((part, kept.requests[kept.slots == slot]))
        if slot or not part.block_number:
            break
        number, slot = number - 1, None
    found.reverse()
    last = [(part, int(index)) for part, indexes in found for index in indexes[-MOST_POINTS:]][-MOST_POINTS:]
    return last, sum(len(indexes) for _, indexes in found) - len(last)


def _point(layout: Layout, part: Part, index: int) -> Point:
    request = part.folding.kept.block.requests[index]
    number = layout.snapshot.request_number(part.agent, part.block_number, index)
    return Point(request.key, number, request.purpose, request.status, request.attempts)


def _folded(layout: Layout, number: int, row: int) -> Folded:
    part = layout.parts[number]
    first = int(part.folding.rows[row])
    level = FOLD_LEVELS[int(part.folding.level[first])]
    fold = next(f for f in folds_over(part, int(part.folding.kept.records[first])) if f.level == level)
    folded = Folded(Fold(fold.level, fold.key, True), 0, 0, 0, 0)
    row += 1
    # The stretch lasts until the next row, which may be blocks away.
    for later in layout.parts[number:]:
        if later.agent is not part.agent:
            break
        folding, kept, columns = later.folding, later.folding.kept, later.folding.kept.block.columns
        stop = int(folding.rows[row]) if row < len(folding.rows) else len(kept.records)
        records = kept.records[first:stop]
        folded.records += len(records)
        folded.steps += int(np.count_nonzero((first <= kept.slots) & (kept.slots < stop)))
        folded.tool_calls += int(np.count_nonzero(columns.is_own_tool[records]))
        folded.failures += int(np.count_nonzero(columns.failed[records]))
        if row < len(folding.rows):
            break
        first = row = 0
    return folded
