"""Turns a block's kept records into rows, with one row standing for each folded stretch."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._model.block import NO_RUN, NO_TURN, Ints, Mask
from .filtered import Filtered
from .state import Folds, turn_key

SHOWN, IN_CALLS, IN_TURN, IN_INHERITED = range(4)
FOLD_LEVELS = {IN_CALLS: "calls", IN_TURN: "turn", IN_INHERITED: "inherited"}
_NONE = Folds()

Levels = NDArray[np.int8]


class Carry(NamedTuple):
    """The last kept record of the blocks before."""

    turn: int = NO_TURN - 1
    run: int = NO_RUN
    level: int = SHOWN


class Folding:
    """A change makes one for every block, so it does no more than the number of rows needs."""

    def __init__(self, agent: str, kept: Filtered, folds: Folds, carry: Carry) -> None:
        self.kept, self.folds, self.carry = kept, folds, carry
        columns, records = kept.block.columns, kept.records
        # Along `kept.records`, as is `opens`.
        self.level: Levels = np.zeros(len(records), dtype=np.int8)
        self.carry_on = carry
        # For each row, its place in `kept.records`. A run's heading has the place of the row below it.
        self.rows: Ints = self._fold(agent) if len(records) and folds != _NONE else np.arange(len(records))
        if len(records):
            if columns.has_runs:
                self.rows = np.repeat(self.rows, 1 + self._opens_run()[self.rows])
            last = records.item(-1)
            self.carry_on = Carry(columns.turn.item(last), columns.run.item(last), self.level.item(-1))

    @cached_property
    def opens(self) -> Mask:
        """Whether a record is the first of a turn or a run."""
        columns = self.kept.block.columns
        opens = _changes(columns.turn[self.kept.records], self.carry.turn)
        return opens | self._opens_run() if columns.has_runs else opens

    def is_heading(self, row: int) -> bool:
        return 0 <= row < len(self.rows) - 1 and self.rows.item(row) == self.rows.item(row + 1)

    def _opens_run(self) -> Mask:
        run = self.kept.block.columns.run[self.kept.records]
        opens: Mask = _changes(run, self.carry.run) & (run != NO_RUN)
        return opens

    def _fold(self, agent: str) -> Ints:
        """Sets the levels, and returns the rows."""
        folds, block, records, level = self.folds, self.kept.block, self.kept.records, self.level
        reply = block.columns.reply[records] if folds.fold_calls or folds.other_calls else None
        if reply is not None:
            level[self._has_folded_calls()[reply]] = IN_CALLS
        if folds.fold_turns or folds.other_turns:
            turn = block.columns.turn[records]
            in_folded_turn = turn != NO_TURN
            if folds.other_turns:
                prefix = turn_key(agent, 0)[:-1]
                others = [
                    int(key.removeprefix(prefix)) for key in folds.other_turns if key.startswith(prefix)
                ]
                in_folded_turn &= np.isin(turn, others) != folds.fold_turns
            level[in_folded_turn & ~self.opens] = IN_TURN
        if folds.fold_inherited and block.columns.has_inherited:
            level[block.columns.inherited[records]] = IN_INHERITED
        begins = _changes(level, self.carry.level) | (level == SHOWN)
        if reply is not None:
            begins |= _changes(reply, -1) & (level == IN_CALLS)
        rows: Ints = begins.nonzero()[0]
        return rows

    def _has_folded_calls(self) -> Mask:
        """For each record, and then False for "no reply" (-1). A hidden reply folds nothing."""
        folds, block, records = self.folds, self.kept.block, self.kept.records
        folded = np.zeros(len(block.records) + 1, dtype=np.bool_)
        folded[records] = folds.fold_calls
        if others := [block.index[key] for key in folds.other_calls if key in block.index]:
            folded[np.intersect1d(records, others)] = not folds.fold_calls
        return folded


def _changes(values: Ints | Levels, before: int) -> Mask:
    """Where a value differs from the one before it."""
    changes = np.empty(len(values), dtype=np.bool_)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    if len(values):
        changes[0] = values.item(0) != before
    return changes
