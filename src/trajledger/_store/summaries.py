"""Each call's line, worked out from its payload when it is first shown, and then remembered."""

from functools import partial
from weakref import WeakKeyDictionary

from .._errors import TrajledgerError
from .._model.call_summary import CallSummary
from .._model.entities import CALL_KINDS, Record
from .._model.payload import DeclaredCall, Payload
from .._readers.base import AgentSource
from .._readers.work.actions import action_and_target
from .._readers.work.summaries import summarise
from .files import relative
from .snapshot import Located, Snapshot

_MOST_REMEMBERED = 20_000
_KNOWN: WeakKeyDictionary[AgentSource, dict[str, tuple[Record, str | None, CallSummary]]] = (
    WeakKeyDictionary()
)


def summary_of(snapshot: Snapshot, record: Record) -> CallSummary | None:
    """None for a record that is no call."""
    if record.kind not in CALL_KINDS:
        return None
    agent, cwd = snapshot.by_id[record.agent], snapshot.cwd_of(record.agent)
    known = _KNOWN.setdefault(agent.source, {})
    if (found := known.get(record.key)) and found[:2] == (record, cwd):
        return found[2]
    try:
        summary = summary_from(record, Located(agent, 0, record).payload(), cwd)
    except (TrajledgerError, OSError):
        # The rows outlast a file that is gone or rewritten.
        return summary_from(record, Payload(arguments=record.preview, result=record.result_preview), cwd)
    if len(known) >= _MOST_REMEMBERED:
        known.clear()
    known[record.key] = record, cwd, summary
    return summary


def summary_from(call: Record, payload: Payload, cwd: str | None) -> CallSummary:
    return summarise(call, payload, cwd, partial(relative, cwd=cwd))


def declared_summary(call: DeclaredCall, cwd: str | None) -> CallSummary:
    """Of one that was never run."""
    action, target = action_and_target(call.name, call.arguments)
    record = Record(
        key="", agent="", kind="tool", name=call.name, status="unfinished", action=action, target=target
    )
    return summary_from(record, Payload(arguments=call.arguments), cwd)
