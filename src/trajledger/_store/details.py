"""One record or request in full, as plain Python values."""

from itertools import dropwhile
from typing import Any

import pandas as pd
from msgspec import to_builtins
from msgspec.structs import asdict

from .._model.entities import CALL_KINDS, Record, Request
from .._model.json_text import parse_json
from .._model.payload import Attempt, Payload
from .snapshot import AgentLog, Located


def detail_of(found: Located) -> dict[str, Any]:
    entity, payload = found.entity, found.payload()
    detail: dict[str, Any] = {
        "key": entity.key,
        "kind": entity.kind if isinstance(entity, Record) else "request",
        "agent": entity.agent,
        "turn": entity.turn,
        "status": entity.status,
        "error": to_builtins(payload.failure),
    }
    if isinstance(entity, Request):
        detail |= {
            "usage": asdict(entity.usage),
            "options": payload.setup.options,
            "attempts": [_attempt(attempt) for attempt in payload.attempts],
            "result": entity.result,
        }
    elif entity.kind in CALL_KINDS:
        detail |= {
            "name": entity.name,
            "arguments": None if payload.arguments is None else parse_json(payload.arguments),
            "result": payload.result,
            "diff": payload.diff,
            "schema": to_builtins(payload.setup.tool(entity.name)),
            **_attachments(payload),
        }
    elif entity.kind == "system":
        recorded = payload.setup.tools_state == "recorded"
        detail |= {
            "text": payload.setup.system,
            "tools": to_builtins(list(payload.setup.tools)) if recorded else None,
        }
    elif entity.kind != "event":
        detail |= _message(found.agent, entity, payload)
    if payload.state is not None:
        detail["state"] = payload.state
    return detail | {"raw": [parse_json(text) for text in payload.raw]}


def replaced_records(agent: AgentLog, record: Record, message_seqs: list[int]) -> list[Record]:
    """The loaded records that a compaction or a rewrite took out of the context, in the context's order."""
    wanted, found = set(message_seqs), dict[int, Record]()
    for block in dropwhile(lambda block: record.key not in block.index, reversed(agent.blocks)):
        found |= {seq: block.by_message_seq[seq] for seq in block.by_message_seq.keys() & wanted}
        if len(found) == len(wanted):
            break
    return [found[seq] for seq in message_seqs if seq in found and found[seq] is not record]


def _message(agent: AgentLog, record: Record, payload: Payload) -> dict[str, Any]:
    replaced = None if payload.replaced is None else replaced_records(agent, record, payload.replaced)
    return {
        "text": payload.text,
        "reasoning": payload.reasoning,
        "calls": [
            {"call_id": c.call_id, "name": c.name, "arguments": c.arguments and parse_json(c.arguments)}
            for c in payload.calls
        ],
        "producer": payload.producer,
        "replaced": None if replaced is None else [r.key for r in replaced],
        **_attachments(payload),
    }


def _attachments(payload: Payload) -> dict[str, Any]:
    return {"images": to_builtins(payload.images), "other": payload.other}


def _attempt(attempt: Attempt) -> dict[str, Any]:
    return {
        "status": attempt.status,
        "start": timestamp(attempt.start),
        "first_token": timestamp(attempt.first_token),
        "end": timestamp(attempt.end),
        "error": to_builtins(attempt.failure),
        "retry_delay_ms": attempt.retry_delay_ms,
        "discarded": attempt.discarded,
    }


def timestamp(milliseconds: float | None) -> pd.Timestamp | None:
    return None if milliseconds is None else pd.Timestamp(round(milliseconds * 1000), unit="us", tz="UTC")
