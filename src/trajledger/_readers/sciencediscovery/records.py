"""Turns entries, and calls made of several, into records."""

from typing import Any

from msgspec import Struct

from ..._model.builder import Builder
from ..._model.entities import Kind, Record, Status
from ..._model.payload import Failure
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from .calls import Call
from .content import phase_of
from .entries import Entry
from .runs import Item


class Note(Struct, frozen=True, gc=False):
    """Where a record's or a request's payload is."""

    entries: tuple[Entry, ...]
    context: str | None
    failure: Failure | None = None


def request_key(agent: str, context: str) -> str:
    return f"{agent}/request:{context.removeprefix('context:sha256:')}"


def record_of(builder: Builder, items: list[Item], kind: Kind, context: str | None, **given: Any) -> Record:
    """`items` are versions of one entry, of which the last has the content."""
    first, last = items[0], items[-1]
    end = iso_milliseconds(last.entry.end_time)
    defaults: dict[str, Any] = {
        "name": preview(first.entry.type) if kind == "event" else None,
        "preview": last.facts.preview,
        "preview_of": last.facts.preview_of,
        "end": builder.checked_end(first.time, last.time if end is None else end)
        if first.time is not None and "end" not in given
        else None,
        "start": first.time,
        "turn": first.turn,
    }
    return Record(
        key=f"{builder.agent}/{first.entry.id}",
        agent=builder.agent,
        kind=kind,
        run=first.run,
        seq=first.entry.sequence,
        request=context and request_key(builder.agent, context),
        note=Note(tuple(item.entry for item in items), context),
        **defaults | given,
    )


def call_record(builder: Builder, call: Call, context: str | None) -> Record:
    first, facts = call.items[0], [item.facts for item in call.items]
    name = next((each.name for each in facts if each.name), first.entry.label)
    ends = [item for item in call.items if phase_of(item.entry) == "end" and not item.facts.lost]
    kind: Kind = "mcp" if first.entry.kind == "mcp" or (name or "").startswith("mcp__") else "tool"
    outcomes = {item.facts.status for item in ends}
    status: Status = "ok" if outcomes == {"ok"} else "error" if ends else "unfinished"
    # The agent is told of a cancelled call as of a failed one. The audit row says which it was.
    if status != "ok" and any(each.status == "cancelled" for each in facts):
        status = "cancelled"
    end = call.end.time if call.start and call.end else None
    if call.start is None and call.end is None:
        # An audit row or an output whose call was not recorded is worth seeing, but is no call to count.
        kind, status, end = (
            "subtool",
            first.facts.status,
            iso_milliseconds(call.items[-1].entry.end_time),
        )
    result = _result(call, ends)
    shown = next((each for each in facts if each.preview and (each is facts[0] or not each.lost)), facts[0])
    lost = next((each for each in facts if each.lost and each is not shown), None)
    return record_of(
        builder,
        call.items,
        kind,
        context,
        name=name and preview(name),
        call_id=next((each.id for each in facts if each.id), None),
        preview=shown.preview,
        preview_of=shown.preview_of,
        status=status,
        end=None if first.time is None else builder.checked_end(first.time, end),
        turn=next((item.turn for item in call.items if item.turn is not None), None),
        result_preview=preview(result[0]) if result else lost and lost.preview,
        result_chars=result and result[1],
    )


def _result(call: Call, ends: list[Item]) -> tuple[str, int] | None:
    """The start and the length of the fullest copy: an old stream may hold only a part of the text."""
    copies = [(end.facts.result, end.facts.result_chars) for end in ends if end.facts.result is not None]
    chunks = [i.facts for i in call.items if phase_of(i.entry) == "output" and i.facts.result is not None]
    if chunks:
        joined = "".join(chunk.result or "" for chunk in chunks)
        copies.insert(0, (joined, sum(chunk.result_chars for chunk in chunks)))
    return max(copies, key=lambda copy: copy[1], default=None)
