"""How one agent's branches hang together. A place counts all of its loaded records, from 0."""

import sys
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from .._model.block import Block
from .._model.entities import Branch, Record, Request

# For each branch on a path, the last place of it that the path holds. None is the live branch.
Path = dict[str | None, int]
# For each of a block's `columns.branches`, the index where a path leaves it. None if it never does.
Reach = tuple[int, ...] | None

_START, _END = -1, sys.maxsize


class Limb(NamedTuple):
    """An abandoned branch."""

    number: int
    # The places of its first visible record, and of the last one that it inherits, which is on `parent`.
    head: int
    stem: int
    parent: str | None


class Way(NamedTuple):
    """One way on from a point where branches part."""

    branch: str | None
    # Its first record. Where the branch ends at that point, its last.
    key: str
    ends: bool = False


class Tree:
    def __init__(self, blocks: tuple[Block, ...], branches: tuple[Branch, ...]) -> None:
        self._blocks = blocks
        after = {branch.id: branch.after for branch in branches}
        # In event order.
        self.limbs: dict[str, Limb] = {}
        for number, block in enumerate(blocks if branches else ()):
            for branch, marks in block.columns.marks_by_branch.items():
                if branch is not None and branch not in self.limbs:
                    head = self._starts[number] + marks[0]
                    self.limbs[branch] = Limb(
                        len(self.limbs) + 1, head, *self._stem(after.get(branch), number)
                    )

    def number(self, branch: str | None) -> int | None:
        return self.limbs[branch].number if branch in self.limbs else None

    def record(self, place: int) -> Record:
        number = bisect_right(self._starts, place) - 1
        return self._blocks[number].records[place - self._starts[number]]

    def place(self, number: int, entity: Record | Request) -> int:
        block = self._blocks[number]
        if isinstance(entity, Record):
            return self._starts[number] + block.index[entity.key]
        return self._starts[number] + int(block.columns.request_place[block.request_index[entity.key]])

    def path(self, branch: str | None) -> Path:
        """A branch with all that it inherits. For one that this agent lacks, the live one."""
        branch = branch if branch in self.limbs else None
        path = {branch: _END}
        while branch in self.limbs and (limb := self.limbs[branch]).parent not in path:
            branch, path[limb.parent] = limb.parent, limb.stem
        return path

    def holds(self, path: Path, number: int, entity: Record | Request) -> bool:
        return self.place(number, entity) <= path.get(entity.branch, _START)

    def reach(self, path: Path, number: int) -> Reach:
        block, start = self._blocks[number], self._starts[number]
        size = max(1, len(block.records))
        stops = (path.get(branch, _START) + 1 - start for branch in block.columns.branches)
        reach = tuple(max(0, min(stop, size)) for stop in stops)
        return None if all(stop == size for stop in reach) else reach

    @cached_property
    def forks(self) -> dict[str, list[Way]]:
        """By the key of each way, all the ways that part there, in event order."""
        parting: defaultdict[tuple[str | None, int], list[tuple[int, Way]]] = defaultdict(list)
        for branch, limb in self.limbs.items():
            parting[limb.parent, limb.stem].append((limb.head, Way(branch, self.record(limb.head).key)))
        forks: dict[str, list[Way]] = {}
        for (parent, stem), placed in parting.items():
            if (place := self._next(parent, stem)) is not None:
                placed.append((place, Way(parent, self.record(place).key)))
            elif stem != _START:
                placed.append((_END, Way(parent, self.record(stem).key, ends=True)))
            ways = [way for _, way in sorted(placed, key=lambda pair: pair[0])]
            forks |= {way.key: ways for way in ways if not (way.ends and way.key in forks)}
        return forks

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(block.records) for block in self._blocks), initial=0))

    def _stem(self, after: str | None, head_number: int) -> tuple[int, str | None]:
        for number in range(head_number, -1, -1) if after else ():
            if (index := self._blocks[number].index.get(after or "")) is not None:
                return self._starts[number] + index, self._blocks[number].records[index].branch
        return _START, None

    def _next(self, branch: str | None, place: int) -> int | None:
        for number in range(max(0, bisect_right(self._starts, place) - 1), len(self._blocks)):
            marks, start = self._blocks[number].columns.marks_by_branch.get(branch, []), self._starts[number]
            if (count := bisect_right(marks, place - start)) < len(marks):
                return start + marks[count]
        return None
