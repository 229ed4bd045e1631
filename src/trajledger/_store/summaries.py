"""Each call's line, worked out from its payload when it is first shown, and then remembered."""

from functools import partial
from weakref import WeakKeyDictionary

from .._errors import TrajledgerError
from .._model.block import Block
from .._model.call_summary import CallSummary
from .._model.entities import CALL_KINDS, Record
from .._model.payload import DeclaredCall, Payload
from .._readers.base import AgentSource
from .._readers.work.actions import action_and_target
from .._readers.work.summaries import summarise, task_created, task_named
from .files import relative
from .snapshot import Located, Snapshot

_MOST_REMEMBERED = 20_000
_KNOWN: WeakKeyDictionary[AgentSource, dict[str, tuple[Record, str | None, CallSummary]]] = (
    WeakKeyDictionary()
)
_CREATIONS: WeakKeyDictionary[Block, list[tuple[int, str]]] = WeakKeyDictionary()


def summary_of(snapshot: Snapshot, record: Record) -> CallSummary | None:
    """None for a record that is no call."""
    if record.kind not in CALL_KINDS:
        return None
    agent, cwd = snapshot.by_id[record.agent], snapshot.cwd_of(record.agent)
    known = _KNOWN.setdefault(agent.source, {})
    if (found := known.get(record.key)) and found[:2] == (record, cwd):
        return found[2]
    try:
        payload = Located(agent, 0, record).payload()
    except (TrajledgerError, OSError):
        # The rows outlast a file that is gone or rewritten.
        return summary_from(record, Payload(arguments=record.preview, result=record.result_preview), cwd)
    creation = creation_of(snapshot, record, payload)
    summary = summary_from(record, payload, cwd, creation)
    # Its task may yet come with an earlier page.
    if record.action == "plan" and not creation and task_named(payload):
        return summary
    if len(known) >= _MOST_REMEMBERED:
        known.clear()
    known[record.key] = record, cwd, summary
    return summary


def summary_from(
    call: Record, payload: Payload, cwd: str | None, creation: Record | None = None
) -> CallSummary:
    created = creation and task_created(creation)
    return summarise(call, payload, cwd, partial(relative, cwd=cwd), created[1] if created else "")


def creation_of(snapshot: Snapshot, call: Record, payload: Payload) -> Record | None:
    """The call that created the task that this one names. A new list uses the same numbers again."""
    if call.action != "plan" or (number := task_named(payload)) is None:
        return None
    found = snapshot.locate(call.key)
    for block in reversed(found.agent.blocks[: found.block_number + 1]):
        if block not in _CREATIONS:
            tasks = enumerate(map(task_created, block.records))
            _CREATIONS[block] = [(index, task[0]) for index, task in tasks if task]
        for index, own in reversed(_CREATIONS[block]):
            if own == number and (block is not found.block or index < block.index[call.key]):
                return block.records[index]
    return None


def declared_summary(call: DeclaredCall, cwd: str | None) -> CallSummary:
    """Of one that was never run."""
    action, target = action_and_target(call.name, call.arguments)
    record = Record(
        key="", agent="", kind="tool", name=call.name, status="unfinished", action=action, target=target
    )
    return summary_from(record, Payload(arguments=call.arguments), cwd)
