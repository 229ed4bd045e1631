"""Where passages and turns begin among a layout's records. Each block is cut once."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..._model.block import Ints
from ..._store.snapshot import Located
from ..filtered import Filtered
from ..layout import Layout, Part
from ..state import Folds
from .voices import INHERITED, MESSAGE, PERSON, SEQUEL, WORK, voices_of


class Cut(NamedTuple):
    # All that it rests on, apart from the kept records.
    given: object
    # Along the kept records.
    voices: Ints
    # Places among the kept records.
    passages: Ints
    turns: Ints


class Span(NamedTuple):
    """Some of one part's kept records."""

    part: int
    first: int
    stop: int


_CUTS: WeakKeyDictionary[Filtered, Cut] = WeakKeyDictionary()


class Cuts:
    """A passage never mixes agents. Those of several follow each other as their first records do."""

    def __init__(self, layout: Layout) -> None:
        self.source, folds_inherited = layout, layout.folds.fold_inherited
        is_folded = layout.folds != Folds()
        self.layout = Layout(layout.snapshot, layout.filters, Folds(), layout) if is_folded else layout
        self.cuts: list[Cut] = []
        for part in self.layout.parts:
            if part.block_number == 0:
                before = MESSAGE
            self.cuts.append(cut := _cut(part, before, folds_inherited))
            before = cut.voices.item(-1) if len(cut.voices) else before
        self._before = list(accumulate((len(cut.passages) for cut in self.cuts), initial=0))
        self.total = self._before[-1]

    def passage(self, index: int) -> list[Span]:
        index = index if self._order is None else self._order.item(index)
        number = bisect_right(self._before, index) - 1
        first, spans = self.cuts[number].passages.item(index - self._before[number]), list[Span]()
        for later in self._stream(number, 1):
            cut = self.cuts[later]
            after = 0 if spans else index - self._before[number] + 1
            stop = cut.passages.item(after) if after < len(cut.passages) else len(cut.voices)
            if first < stop:
                spans.append(Span(later, first, stop))
            if after < len(cut.passages):
                break
            first = 0
        return spans

    def turn_ending_with(self, last: Span) -> list[Span] | None:
        """None where the turn goes on."""
        places = ((n, last.stop if n == last.part else 0) for n in self._stream(last.part, 1))
        following = next(((n, slot) for n, slot in places if slot < len(self.cuts[n].voices)), None)
        if following and following[1] not in self.cuts[following[0]].turns:
            return None
        spans: list[Span] = []
        for number in self._stream(last.part, -1):
            cut = self.cuts[number]
            stop = len(cut.voices) if spans else last.stop
            opened = cut.turns[cut.turns < stop]
            spans.append(Span(number, opened.item(-1) if len(opened) else 0, stop))
            if len(opened):
                break
        return spans[::-1]

    def place_of(self, found: Located) -> tuple[int, int] | None:
        """An entity's passage, and its place in that. For one that is filtered out, the nearest."""
        place = self.layout.place(found)
        if place is None or not self.total:
            return None
        number, slot, is_kept = place
        cut = self.cuts[number]
        own = int(cut.passages.searchsorted(slot, side="right")) - (slot < len(cut.voices))
        index = max(0, min(self._before[number] + own, self.total - 1))
        index = index if self._order is None else int(np.flatnonzero(self._order == index)[0])
        if not is_kept or slot == len(cut.voices):
            return index, 0
        spans = (span for span in self.passage(index) if span.part <= number)
        return index, sum((slot if span.part == number else span.stop) - span.first for span in spans)

    def _stream(self, number: int, step: int) -> Iterator[int]:
        """One agent's parts, from one of them on or back."""
        parts, agent = self.layout.parts, self.layout.parts[number].agent
        while 0 <= number < len(parts) and parts[number].agent is agent:
            yield number
            number += step

    @cached_property
    def _order(self) -> Ints | None:
        firsts = {part.folding: cut.passages for part, cut in zip(self.layout.parts, self.cuts, strict=True)}
        return self.layout.merged(lambda folding: folding.kept.records[firsts[folding]])


def _cut(part: Part, before: int, folds_inherited: bool) -> Cut:
    """js/src/report/passages.ts has the same rule."""
    folding, kept = part.folding, part.folding.kept
    given = before, folding.carry, folds_inherited
    if (known := _CUTS.get(kept)) and known.given == given:
        return known
    voices = voices_of(part.agent, kept.block)[kept.records]
    if folds_inherited:
        voices[kept.block.columns.inherited[kept.records]] = INHERITED
    previous = np.concatenate([[before], voices])[:-1]
    joins = ((voices == WORK) & (previous == WORK)) | ((voices == SEQUEL) & (previous == PERSON))
    joins = (joins & ~folding.opens) | ((voices == INHERITED) & (previous == INHERITED))
    cut = _CUTS[kept] = Cut(given, voices, np.flatnonzero(~joins), np.flatnonzero(folding.opens))
    return cut
