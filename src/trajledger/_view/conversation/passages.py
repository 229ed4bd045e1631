"""The passages that the browser gets. Only their payloads are read."""

from itertools import islice

import numpy as np

from ..._model.block import Block, Ints
from ..._model.entities import Record
from ..._store.snapshot import Located
from ..costs import Costs
from ..layout import Layout
from ..protocol.conversation import Lines, Passage, Passages, PassagesCall, TurnEnd
from ..protocol.ledger import Row
from ..texts import Texts
from ..windows import row_at
from .cuts import Cuts, Span
from .voices import INHERITED, MESSAGE, VOICES, WORK, is_in_stopped_turn, spoken, stepped_in
from .work import work_in

MOST_PASSAGES = 200
# Of a stretch, sent unasked: enough for its gist, and to open most at once.
FIRST_LINES = 10


class Conversation:
    def __init__(self) -> None:
        self._cuts: Cuts | None = None

    def passages(self, layout: Layout, revision: int, call: PassagesCall, costs: Costs | None) -> Passages:
        cuts = self._cuts
        if cuts is None or cuts.source is not layout:
            cuts = self._cuts = Cuts(layout)
        anchor = layout.snapshot.find(call.anchor) if call.anchor else None
        index = cuts.total - 1 if call.index < 0 else min(call.index, cuts.total - 1)
        at, line = (cuts.place_of(anchor) if anchor else None) or (max(0, index), 0)
        count = max(0, min(call.count, MOST_PASSAGES, cuts.total))
        start = max(0, min(at - count // 2, cuts.total - count))
        writer = _Writer(cuts, {lines.key: lines for lines in call.lines}, costs)
        passages = [
            writer.passage(index, line if index == at else 0) for index in range(start, start + count)
        ]
        last = layout.kept_record(layout.totals.records - 1).key if cuts.total else None
        return Passages(revision, cuts.total, start, passages, call.anchor, at, last)


class _Writer:
    def __init__(self, cuts: Cuts, asked: dict[str, Lines], costs: Costs | None) -> None:
        self._cuts, self._layout, self._asked, self._costs = cuts, cuts.layout, asked, costs

    def passage(self, index: int, line: int) -> Passage:
        """Its lines include `line`."""
        spans = self._cuts.passage(index)
        number, slot, _ = spans[0]
        voice, (found, record) = self._cuts.cuts[number].voices.item(slot), self._record(number, slot)
        lines = self._asked.get(record.key, Lines(record.key, 0, FIRST_LINES))
        if line and not lines.first <= line < lines.first + lines.count:
            lines = Lines(record.key, max(0, line - FIRST_LINES), 2 * FIRST_LINES)
        places = ((span.part, slot) for span in spans for slot in range(span.first, span.stop))
        wanted = (
            []
            if voice in (MESSAGE, INHERITED)
            else list(islice(places, lines.first, lines.first + lines.count))
        )
        speakers = [] if voice in (WORK, INHERITED) else wanted or [(number, slot)]
        is_read = voice not in (WORK, INHERITED) and record.kind in ("user", "input", "assistant")
        payload, texts = found.payload() if is_read else None, Texts()
        row = self._row(number, slot)
        return Passage(
            voice=VOICES[voice],
            row=row,
            start=record.start,
            text=texts.text("text", spoken(record, payload.text)) if payload and payload.text else None,
            reasoning=texts.text("reasoning", payload.reasoning or None) if payload else None,
            interventions=[each for place in speakers if (each := stepped_in(self._record(*place)[0]))],
            records=sum(span.stop - span.first for span in spans),
            keys=[] if voice == INHERITED else [key for span in spans for key in self._keys(span)],
            work=work_in(self._layout, spans) if voice == WORK else None,
            lines=[row if place == (number, slot) else self._row(*place) for place in wanted],
            first_line=lines.first,
            end=self._end(spans[-1]),
        )

    def _keys(self, span: Span) -> list[str]:
        kept = self._layout.parts[span.part].folding.kept
        return [kept.block.records[at].key for at in kept.records[span.first : span.stop].tolist()]

    def _end(self, last: Span) -> TurnEnd | None:
        found, record = self._record(last.part, last.stop - 1)
        spans = None if record.turn is None or record.inherited else self._cuts.turn_ending_with(last)
        if spans is None:
            return None
        opens_log = self._layout.parts[spans[0].part].block_number == 0 and spans[0].first == 0
        requests = [self._requests(span, record) for span in spans]
        return TurnEnd(
            work=work_in(self._layout, spans),
            cost=self._costs.of_requests(requests) if self._costs else None,
            is_interrupted=is_in_stopped_turn(found),
            is_partly_loaded=opens_log and not found.agent.whole,
        )

    def _requests(self, span: Span, record: Record) -> tuple[Block, Ints]:
        """One that left no record has its point at the next, which may be another turn's."""
        kept = self._layout.parts[span.part].folding.kept
        near = kept.requests[(span.first <= kept.slots) & (kept.slots <= span.stop)].tolist()
        requests = kept.block.requests
        own = [i for i in near if (requests[i].run, requests[i].turn) == (record.run, record.turn)]
        return kept.block, np.array(own, dtype=np.int64)

    def _record(self, number: int, slot: int) -> tuple[Located, Record]:
        agent, block_number, folding = self._layout.parts[number]
        record = folding.kept.block.records[folding.kept.records.item(slot)]
        return Located(agent, block_number, record), record

    def _row(self, number: int, slot: int) -> Row:
        rows = self._layout.parts[number].folding.rows
        return row_at(self._layout, number, int(rows.searchsorted(slot, side="right")) - 1)
