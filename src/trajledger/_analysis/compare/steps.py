"""The calls of two sessions in step. Each pair of agents is aligned apart, so timing makes no difference."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import pandas as pd

from ..._model import columns
from ..._model.entities import Record, elapsed
from ..._store.frames import frame_of
from .alignment import gaps, matches
from .calls import LIKENESSES, Call, differences, in_one_order
from .runs import Run, paired

Change = Literal["same", "changed", "only_a", "only_b"]

_SIDED = {
    "key": columns.TEXT, "agent": columns.TEXT, "status": columns.TEXT, "preview": columns.TEXT,
    "duration_ms": columns.MILLISECONDS,
}  # fmt: skip
_COLUMNS = {
    "change": columns.TEXT, "differs": columns.TEXT, "name": columns.TEXT,
    **{f"{name}_{side}": dtype for name, dtype in _SIDED.items() for side in "ab"},
}  # fmt: skip


class Step(NamedTuple):
    a: Record | None
    b: Record | None
    # Of "arguments" and "outcome".
    differences: tuple[str, ...]
    # 0 for the main agents, and another number for each pair of sub-agents.
    thread: int

    @property
    def change(self) -> Change:
        if self.a and self.b:
            return "changed" if self.differences else "same"
        return "only_a" if self.a else "only_b"

    @property
    def differs(self) -> str | None:
        return ", ".join(self.differences) or None

    @property
    def name(self) -> str | None:
        return next(record.name for record in (self.a, self.b) if record)


def steps_of(a: Run, b: Run) -> list[Step]:
    """A sub-agent's steps follow the call that started it."""
    steps, threads = [], 0
    pending = [_thread(a, b, threads)]
    while pending:
        item = next(pending[-1], None)
        if item is None:
            pending.pop()
        elif isinstance(item, Step):
            steps.append(item)
        else:
            threads += 1
            pending.append(_thread(*item, threads))
    return steps


def parting(steps: Sequence[Step]) -> list[int]:
    """The first step that differs. Where each side made another call there, both."""
    first = next((at for at, step in enumerate(steps) if step.change != "same"), None)
    if first is None or steps[first].change != "only_a":
        return [] if first is None else [first]
    later = (at for at in range(first, len(steps)) if steps[at].thread == steps[first].thread)
    other = next((at for at in later if steps[at].change != "only_a"), first)
    return [first, other] if steps[other].change == "only_b" else [first]


def steps_frame(steps: Sequence[Step]) -> pd.DataFrame:
    sides = {"a": [step.a for step in steps], "b": [step.b for step in steps]}
    given = {
        f"{name}_{side}": [record and _field(record, name) for record in records]
        for name in _SIDED
        for side, records in sides.items()
    }
    return frame_of(_COLUMNS, steps, **given).rename_axis("step")


def _field(record: Record, name: str) -> Any:
    if name == "duration_ms":
        return record.took_ms or elapsed(record.start, record.end)
    return getattr(record, name)


def _thread(a: Run, b: Run, thread: int) -> Iterator[Step | tuple[Run, Run]]:
    started = defaultdict[tuple[int, str | None], list[tuple[Run, Run]]](list)
    for left, right in paired(a.children, b.children):
        started[(0, left.after) if left.after else (1, right.after)].append((left, right))
    left_calls, right_calls = in_one_order(a.calls, b.calls)
    for x, y in _aligned(left_calls, right_calls):
        yield Step(x and x.record, y and y.record, differences(x, y) if x and y else (), thread)
        for side, call in enumerate((x, y)):
            if call:
                yield from started.pop((side, call.record.key), ())
    for pairs in started.values():
        yield from pairs


def _aligned(a: list[Call], b: list[Call], level: int = 0) -> Iterator[tuple[Call | None, Call | None]]:
    if not (a and b) or level == len(LIKENESSES):
        yield from ((call, None) for call in a)
        yield from ((None, call) for call in b)
        return
    alike = matches(*(list(map(LIKENESSES[level], side)) for side in (a, b)))
    for left, right, pair in gaps(alike, len(a), len(b)):
        yield from _aligned(a[left.start : left.stop], b[right.start : right.stop], level + 1)
        if pair:
            yield a[pair[0]], b[pair[1]]
