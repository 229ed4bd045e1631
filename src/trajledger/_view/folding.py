"""Turns a block's kept records into rows, with one row standing for each folded stretch."""

from typing import NamedTuple

import numpy as np

from .._model.block import NO_RUN, NO_TURN, Ints, Mask
from .kept import Kept
from .state import Folds, turn_key

SHOWN, IN_CALLS, IN_TURN, IN_INHERITED = range(4)
FOLD_LEVELS = {IN_CALLS: "calls", IN_TURN: "turn", IN_INHERITED: "inherited"}


class Carry(NamedTuple):
    """The last kept record of the blocks before."""

    turn: int = NO_TURN - 1
    run: int = NO_RUN
    level: int = SHOWN


class Folding:
    def __init__(self, agent: str, kept: Kept, folds: Folds, carry: Carry) -> None:
        self.kept, self.folds, self.carry = kept, folds, carry
        columns, records = kept.block.columns, kept.records
        turn, run = columns.turn[records], columns.run[records]
        new_run = (run != _shifted(run, carry.run)) & (run != NO_RUN)
        # These arrays run along `kept.records`.
        self.opens: Mask = (turn != _shifted(turn, carry.turn)) | new_run
        self.level: Ints = np.zeros(len(records), dtype=np.int64)
        # For each row, its place in `kept.records`. A run's heading has the place of the row below it.
        self.rows: Ints = np.arange(len(records))
        if len(records) and folds != Folds():
            self._fold(agent, turn)
        if new_run.any():
            self.rows = np.repeat(self.rows, 1 + new_run[self.rows])
        self.carry_on = Carry(int(turn[-1]), int(run[-1]), int(self.level[-1])) if len(records) else carry

    def is_heading(self, row: int) -> bool:
        return 0 <= row < len(self.rows) - 1 and bool(self.rows[row] == self.rows[row + 1])

    def _fold(self, agent: str, turn: Ints) -> None:
        folds, block, records, level = self.folds, self.kept.block, self.kept.records, self.level
        reply = block.columns.reply[records]
        if folds.fold_calls or folds.other_calls:
            # One more than the records, so that "no reply" (-1) reads False. A hidden reply folds nothing.
            folded = np.zeros(len(block.records) + 1, dtype=np.bool_)
            folded[records] = folds.fold_calls
            others = [block.index[key] for key in folds.other_calls if key in block.index]
            folded[np.intersect1d(records, others).astype(np.int64)] = not folds.fold_calls
            level[folded[reply]] = IN_CALLS
        if folds.fold_turns or folds.other_turns:
            prefix = turn_key(agent, 0)[:-1]
            others = [int(key.removeprefix(prefix)) for key in folds.other_turns if key.startswith(prefix)]
            in_folded_turn = np.isin(turn, others) != folds.fold_turns
            level[in_folded_turn & (turn != NO_TURN) & ~self.opens] = IN_TURN
        if folds.fold_inherited:
            level[block.columns.inherited[records]] = IN_INHERITED
        group = np.where(level == IN_CALLS, reply, -1)
        begins = (level != _shifted(level, self.carry.level)) | (group != _shifted(group, -1))
        self.rows = np.flatnonzero((level == SHOWN) | begins)


def _shifted(values: Ints, first: int) -> Ints:
    return np.concatenate([[first], values])[:-1]
