"""What part each record plays in a conversation. A report stores the answers, and so needs no rules."""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import get_args
from weakref import WeakKeyDictionary

import numpy as np

from ..._model.block import Block, Ints, turn_code
from ..._model.entities import Record
from ..._readers.core.harnesses import as_typed
from ..._store.interventions import interventions_in, is_stopped_by_person, may_intervene
from ..._store.snapshot import AgentLog, Located
from ..protocol.conversation import SteppedIn, Voice

VOICES: tuple[Voice, ...] = get_args(Voice)
WORK, MESSAGE, PERSON, SEQUEL, INHERITED = range(len(VOICES))
_MOST_SINCE_A_REPLY = 200

_KNOWN: WeakKeyDictionary[Block, Ints] = WeakKeyDictionary()


def voices_of(agent: AgentLog, block: Block) -> Ints:
    if (voices := _KNOWN.get(block)) is None:
        voices = np.array([_voice(agent, record) for record in block.records], dtype=np.int64)
        if "input" in block.columns.kinds:
            # Where prompts are no records, a run's first input ends with its prompt.
            firsts = {r.run: i for i, r in reversed(list(enumerate(block.records))) if r.kind == "input"}
            for index in firsts.values():
                agent.require_intact()
                if agent.source.payload(block.records[index]).producer == "user":
                    voices[index] = MESSAGE
        _KNOWN[block] = voices
    return voices


def _voice(agent: AgentLog, record: Record) -> int:
    match record.kind:
        case "assistant":
            has_text = record.preview_of is None and bool(record.preview or record.images)
            return MESSAGE if has_text or record.status == "error" else WORK
        case "user":
            return MESSAGE if record.call_id is None else SEQUEL
        case "compaction":
            return MESSAGE
    if not may_intervene(agent, record):
        return WORK
    return PERSON if record.action else SEQUEL


def spoken(record: Record, text: str) -> str:
    """A message without the harness's tags."""
    return text if record.kind == "assistant" else as_typed([text])


def stepped_in(found: Located) -> SteppedIn | None:
    """As in `session.interventions`. The words of a steer are the record's own text."""
    record = found.entity
    assert isinstance(record, Record)
    if record.inherited or not (record.kind == "user" or may_intervene(found.agent, record)):
        return None
    records = [record]
    # A reply sets aside all that came before it in the turn.
    for earlier in () if record.action else islice(_earlier_in_turn(found, record), _MOST_SINCE_A_REPLY):
        records.insert(0, earlier)
        if earlier.kind == "assistant" and earlier.request:
            break
    found.agent.require_intact()
    own = next((each for each in interventions_in(found.agent, records, None) if each.record is record), None)
    return own and SteppedIn(own.kind, own.text if record.action else None)


def _earlier_in_turn(found: Located, record: Record) -> Iterator[Record]:
    def backwards() -> Iterator[Record]:
        yield from reversed(found.block.records[: found.block.index[record.key]])
        for block in reversed(found.agent.blocks[: found.block_number]):
            yield from reversed(block.records)

    own = (each for each in backwards() if each.kind != "event" and not each.inherited)
    return takewhile(lambda each: turn_code(each) == turn_code(record), own)


def is_in_stopped_turn(found: Located) -> bool:
    """Some formats tell of an interrupt only in how the turn ended."""
    blocks = reversed(found.agent.blocks[: found.block_number + 1])
    place = found.entity.run, found.entity.turn
    turn = next((turn for block in blocks for turn in block.turns if (turn.run, turn.number) == place), None)
    return is_stopped_by_person(found.agent, turn)
