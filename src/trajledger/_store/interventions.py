"""Where a person stepped in. Only the payloads of those records are read."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .._model.entities import MAIN_AGENT, InterventionKind, Record, Turn
from .._model.text import PREVIEW_CHARS
from .._readers.core.harnesses import INTERRUPTED, as_typed
from .._readers.work.people import answers_in, feedback_in, is_rejection
from .snapshot import AgentLog

_INTERRUPTS = (INTERRUPTED, "turn_aborted")
# A turn that ends so was not stopped by a person.
_NOBODY = ("disposed", "replaced", "review_ended", "parent", "hook")


class Intervention(NamedTuple):
    record: Record
    kind: InterventionKind
    text: str | None = None

    @property
    def start(self) -> float | None:
        """When the person acted, which for a call is its end."""
        return self.record.end or self.record.start


def interventions_of(agent: AgentLog) -> Iterator[Intervention]:
    """Only the main agent hears a person, but the calls of any may be rejected."""
    agent.require_intact()
    turns = {(turn.run, turn.number): turn for block in agent.blocks for turn in block.turns}
    own = (record for record in agent.records() if record.kind != "event" and not record.inherited)
    for place, records in groupby(own, lambda record: (record.run, record.turn or 0)):
        yield from interventions_in(agent, list(records), turns.pop(place, None))


def interventions_in(agent: AgentLog, records: list[Record], turn: Turn | None) -> Iterator[Intervention]:
    """Among the visible records of one turn."""
    is_main, is_under_way = agent.id == MAIN_AGENT, False
    # Whether a person has stopped the agent, and it has not replied since.
    is_stopped = False
    for record in records:
        if record.kind == "assistant":
            is_under_way, is_stopped = True, is_stopped and record.request is None
        elif record.action and (found := _of_call(agent, record)):
            is_stopped |= found.kind == "rejection" and found.text is None
            yield found
        elif is_main and record.kind == "context" and record.name in _INTERRUPTS and not is_stopped:
            is_stopped = True
            yield Intervention(record, "interrupt")
        elif is_main and is_under_way and _is_steering(record):
            yield Intervention(record, "steer", as_typed([agent.source.payload(record).text or ""]) or None)
    if not is_stopped and is_stopped_by_person(agent, turn):
        stopped = (record for record in records if record.status == "cancelled")
        if not any(record.name in _INTERRUPTS for record in records):
            yield Intervention(max(stopped, key=lambda each: each.end or 0, default=records[-1]), "interrupt")


def is_stopped_by_person(agent: AgentLog, turn: Turn | None) -> bool:
    is_cancelled = turn is not None and turn.status == "cancelled" and turn.outcome not in _NOBODY
    return is_cancelled and agent.id == MAIN_AGENT


def may_intervene(agent: AgentLog, record: Record) -> bool:
    """Whether a call or a harness's note can tell of a person, as far as is known without its payload."""
    if not record.action:
        return agent.id == MAIN_AGENT and record.kind == "context" and record.name in _INTERRUPTS
    if record.status != "cancelled":
        return record.action == "ask" and record.status == "ok"
    said = record.result_preview or ""
    return record.rejected or is_rejection(said) or (record.result_chars or 0) > PREVIEW_CHARS


def _of_call(agent: AgentLog, call: Record) -> Intervention | None:
    if call.status == "cancelled":
        payload = agent.source.payload(call)
        said = payload.result or str(payload.failure or "")
        if call.rejected or is_rejection(said):
            return Intervention(call, "rejection", feedback_in(said) or None)
    if call.action == "ask" and call.status == "ok" and (answers := answers_in(agent.source.payload(call))):
        return Intervention(call, "answer", "\n".join(answers))
    return None


def _is_steering(record: Record) -> bool:
    """Not the words of a rejection or an answer, nor a command to the harness."""
    return record.kind == "user" and record.call_id is None and not record.preview.startswith(("/", "!"))
