"""The order of a comparison's rows: the steps, and between them what was said."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from ..._analysis.compare.alignment import gaps, matches
from ..._analysis.compare.compared import Compared
from ..._analysis.compare.runs import own_records
from ..._model.entities import CALL_KINDS, Record
from ..._store.snapshot import Snapshot


class Line(NamedTuple):
    a: Record | None
    b: Record | None
    step: int | None = None


def lines_of(compared: Compared) -> list[Line]:
    steps, said = compared.steps, [_said(snapshot) for snapshot in compared.snapshots]
    agents = {(0, side): snapshot.main.id for side, snapshot in enumerate(compared.snapshots)}
    agents |= {
        (step.thread, side): call.agent
        for step in steps
        for side, call in enumerate((step.a, step.b))
        if call
    }

    def words(thread: int, ends: tuple[bool, bool]) -> Iterator[Line]:
        """Up to the next call of each side that `ends` names. The other joins in up to the last prompt."""
        stretches = [own.get(agents.get((thread, side), ""), deque([[]])) for side, own in enumerate(said)]
        taken = [each.popleft() if is_ended else [] for each, is_ended in zip(stretches, ends, strict=True)]
        if not all(ends):
            idle = ends.index(False)
            wanted, waiting = sum(each.kind == "user" for each in taken[1 - idle]), stretches[idle][0]
            prompts = [at for at, each in enumerate(waiting) if each.kind == "user"][:wanted]
            taken[idle] = [waiting.pop(0) for _ in range(prompts[-1] + 1 if prompts else 0)]
        return _paired(*taken)

    last = {step.thread: at for at, step in enumerate(steps) if step.thread}
    lines: list[Line] = []
    for at, step in enumerate(steps):
        lines += [*words(step.thread, (bool(step.a), bool(step.b))), Line(step.a, step.b, at)]
        if last.get(step.thread) == at:
            lines += words(step.thread, (True, True))
    return [*lines, *words(0, (True, True))]


def _said(snapshot: Snapshot) -> dict[str, deque[list[Record]]]:
    """Of each agent: what comes before each of its calls, and what comes after the last."""
    said = {agent.id: deque[list[Record]]([[]]) for agent in snapshot.agents}
    for agent in snapshot.agents:
        for record in own_records(agent):
            has_text = record.preview and record.preview_of in (None, "failure")
            if record.kind in CALL_KINDS:
                said[agent.id].append([])
            elif record.kind in ("user", "compaction") or (record.kind == "assistant" and has_text):
                said[agent.id][-1].append(record)
    return said


def _paired(a: list[Record], b: list[Record]) -> Iterator[Line]:
    alike = matches([each.kind for each in a], [each.kind for each in b]) if a and b else []
    for left, right, pair in gaps(alike, len(a), len(b)):
        yield from (Line(a[i], None) for i in left)
        yield from (Line(None, b[j]) for j in right)
        if pair:
            yield Line(a[pair[0]], b[pair[1]])
