"""The little that the tables need from each entry's value, so that the value need not be kept."""

from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from ..._model.entities import NO_USAGE, PreviewOf, Problem, Status, Usage
from ..._model.json_text import parse_json
from ..._model.payload import Failure
from ..._model.text import PREVIEW_CHARS, preview
from ..values import at, fields, text
from . import content
from .entries import Details, Entry, Index
from .messages import Glance

_RUN_ENDINGS: dict[str, Status] = {"run.failed": "error", "run.cancelled": "cancelled"}
_CHILD_ENDINGS: dict[str | None, Status] = {"failed": "error", "timed_out": "error", "cancelled": "cancelled"}


class Facts(Struct, frozen=True, gc=False, kw_only=True):
    preview: str = ""
    preview_of: PreviewOf | None = None
    # Why the value is not known.
    lost: str | None = None
    # Of a call, or of a sub-agent's step.
    id: str | None = None
    name: str | None = None
    # Enough of a result for its preview.
    result: str | None = None
    result_chars: int = 0
    status: Status = "ok"
    failure: Failure | None = None
    usage: Usage = NO_USAGE
    bad_usage: bool = False
    truncated: bool = False
    model: str | None = None
    # The sub-agent that the entry is about.
    child: str | None = None
    # The description and the prompt that a sub-agent was given.
    task: tuple[str, str] | None = None


NO_FACTS = Facts()


@dataclass
class Trajectory:
    """What one reading of any source gives."""

    name: str
    index: Index
    details: Details
    facts: dict[str, Facts] = field(default_factory=dict)
    # By context id: a glance at the input, and an entry whose details hold it.
    inputs: dict[str, tuple[Glance, Entry]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    title: str | None = None
    cut_short: bool = False


def needs_value(entry: Entry) -> bool:
    """States and inputs are most of a trajectory's bytes."""
    return entry.kind not in ("state", "input")


def lost_facts(cause: str) -> Facts:
    return Facts(preview=f"Not available: {cause}", preview_of="failure", lost=cause)


def facts_of(entry: Entry, value: Any) -> Facts:
    if phase := content.phase_of(entry):
        return _call(content.call_part(phase, value))
    if content.is_response(entry):
        return _response(content.response_in(value))
    if entry.kind in ("thinking", "output") or at(value, "step"):
        return Facts(preview=preview(content.streamed_text(entry, value)), id=text(value, "step", "id"))
    if entry.type == "subagent.updated":
        return _child(fields(value, "subagent"))
    if entry.type == "context_recovery":
        failure = Failure(text(value, "reason") or entry.type)
        return Facts(preview=preview(str(failure)), status="error", failure=failure)
    if status := _RUN_ENDINGS.get(entry.type):
        reason = content.failure_of(value)
        return Facts(preview=preview(str(reason or "")), status=status, failure=reason)
    return Facts(model=_model(value)) if entry.type == "run.started" else NO_FACTS


def _call(part: content.CallPart) -> Facts:
    asked = parse_json(part.arguments) if part.arguments and '"prompt"' in part.arguments else None
    return Facts(
        preview=preview(part.arguments or ""),
        id=part.call_id,
        name=part.name,
        result=part.result and part.result[: 4 * PREVIEW_CHARS],
        result_chars=len(part.result or ""),
        status=part.status,
        task=_task(asked),
    )


def _response(response: Any) -> Facts:
    reply = content.reply_of(response)
    choices: list[tuple[str, PreviewOf | None]] = [
        (preview(reply.text), None),
        (preview(reply.reasoning), "reasoning"),
        (preview(", ".join(call.name or "" for call in reply.calls)), "calls"),
    ]
    shown, preview_of = next((choice for choice in choices if choice[0]), choices[0])
    return Facts(
        preview=shown,
        preview_of=preview_of,
        usage=content.usage_of(response),
        bad_usage=content.has_bad_usage(response),
        truncated=at(response, "truncated") is True,
    )


def _child(child: Any) -> Facts:
    state = text(child, "status")
    return Facts(
        preview=preview(": ".join(filter(None, (text(child, "input", "description"), state)))),
        child=f"subagent:{text(child, 'id')}",
        status=_CHILD_ENDINGS.get(state, "ok"),
        failure=content.failure_of(child),
        model=_model(child),
        task=_task(at(child, "input")),
    )


def _task(asked: Any) -> tuple[str, str] | None:
    label, prompt = text(asked, "description"), text(asked, "prompt")
    return None if label is None or prompt is None else (preview(label), preview(prompt))


def _model(value: Any) -> str | None:
    return text(value, "model", "model") or text(value, "model", "name")
