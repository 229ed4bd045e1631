"""One step of a v2 document."""

from typing import cast

from msgspec.structs import astuple

from ..._model.entities import NO_USAGE, TOKEN_FIELDS, Charge, Kind, Usage
from ..._model.json_text import as_text
from ..._model.times import LATEST_MS
from .content import Content, call_kind
from .fields import Fields
from .steps import MOST_RETRIES, Call, Compaction, Link, Metrics, Source, Step

# The folding of events adds these, for times that only an event's timestamp tells.
SEEN_AT, ANSWERED_AT = "(first event)", "(last result)"


def read_step(fields: Fields, name: str, model: Fields, content: Content) -> Step:
    source = fields.get("source")
    if source not in ("system", "user", "agent"):
        fields.report("source is not system, user or agent")
        source = "agent" if fields.get("metrics") or fields.get("actions") else "unknown"
    notes = content.restore(fields)
    step = Step(cast(Source, source), [fields.without("actions")], name, fields.count("step_id"))
    step.content = content.blocks(fields.get("content")) + notes
    if citations := fields.get("citations"):
        step.content.append({"type": "other", "value": {"citations": citations}})
    step.copied, step.producer = bool(fields.text("original_trajectory_id")), fields.label("agent_name")
    step.metrics = _metrics(fields, model)
    stated = fields.free("extensions", "com.harborframework.v1").count("llm_call_count")
    step.requests = max(int(source == "agent") if stated is None else stated, int(step.metrics.is_spent))
    step.metrics.billing["summed_calls"] = max(1, step.requests)
    step.error, step.stop_reason = fields.text("error"), fields.label("stop_reason")
    if step.error or step.stop_reason in ("errored", "timed_out"):
        step.status = "error"
    elif step.stop_reason == "cancelled":
        step.status = "cancelled"
    _time(step, fields)
    step.calls = [_call(action, step, content) for action in fields.objects("actions")]
    if compaction := fields.object("compaction"):
        _note_compaction(step, compaction, content)
    return step


def _usage(metrics: Fields) -> Usage:
    return Usage(*map(metrics.count, TOKEN_FIELDS))


def _metrics(holder: Fields, default_model: Fields) -> Metrics:
    metrics, own = holder.object("metrics"), holder.object("model")
    is_same = own.get("name") in (None, default_model.get("name"))
    model = Fields(default_model.value | own.value, own.report) if is_same else own
    name, usage = model.label("name"), _usage(metrics)
    shares = [Charge(each.label("model_name"), _usage(each)) for each in metrics.objects("granular")]
    charges = tuple(share for share in shares if name and share.model not in (None, name))
    charged = astuple(sum((charge.usage for charge in charges), NO_USAGE))
    fits = all((part or 0) <= (whole or 0) for part, whole in zip(charged, astuple(usage), strict=True))
    return Metrics(
        usage,
        model=name or next((share.model for share in shares), None),
        provider=model.label("provider"),
        options=model.without("name", "provider") or None,
        cost=metrics.number("cost_usd"),
        charges=charges if fits else (),
        response_id=metrics.label("response_id"),
        retries=min(metrics.count("retry_count") or 0, MOST_RETRIES),
        ttft=metrics.number("time_to_first_token_ms"),
    )


def _time(step: Step, fields: Fields) -> None:
    """A step's own end covers its tools, and one that was upgraded from v1 has no length."""
    start, end = fields.time("start_time"), fields.time("end_time")
    end = _checked(start, end, fields)
    duration = fields.free("metrics").number("duration_ms")
    step.start = start or fields.time(SEEN_AT)
    if step.start and duration is not None and step.start + duration < LATEST_MS:
        step.end, step.estimated = step.start + duration, start is None
    elif start and end != start and not fields.get("actions"):
        step.end = end


def _checked(start: float | None, end: float | None, fields: Fields) -> float | None:
    if start and end and end < start:
        fields.report(f"the clock went back by {start - end:.0f} ms, so a duration is unknown")
        return None
    return end


def _call(action: Fields, step: Step, content: Content) -> Call:
    notes, canonical = content.restore(action), action.free("canonical")
    name, parent = action.label("name"), action.label("parent_action_id")
    kind: Kind = "subtool" if parent else "mcp" if canonical.get("mcp") else call_kind(name)
    if (role := action.label("type")) not in (None, "tool"):
        kind, name = "context", name or role
    raw = [action.without(SEEN_AT, ANSWERED_AT)]
    call = Call(kind, raw, action.label("action_id"), name, as_text(action.get("arguments")))
    call.parent_id = parent
    if action.get("output") is not None or notes:
        call.output = content.blocks(action.get("output")) + notes
    start, end = action.time("start_time"), action.time("end_time")
    last = end or action.time(ANSWERED_AT)
    if start:
        call.start, call.end, call.estimated = start, _checked(start, last, action), last != end
    elif (began := action.time(SEEN_AT) or step.end) and last and began <= last:
        call.start, call.end = began, last
    else:
        call.start = last or began or step.start
    if action.flag("errored"):
        call.status = "error"
    elif action.free("approval").get("decision") in ("rejected", "timeout"):
        call.status = "cancelled"
    elif call.output is not None or last or kind == "context" or action.get("errored") is False:
        call.status = "ok"
    call.meta = {part: action.get(part) for part in ("canonical", "approval") if action.get(part)} or None
    if action.get("metrics") and (metrics := _metrics(action, action.free("model"))).is_spent:
        call.metrics = metrics
    for each in (canonical, *canonical.free("multi").objects("actions")):
        if child := each.free("subagent").label("trajectory_id"):
            call.links.append(Link(child))
    return call


def _note_compaction(step: Step, fields: Fields, content: Content) -> None:
    summary = content.blocks(fields.text("summary"))
    if fields.get("trigger") == "injection":
        step.injected, step.content = True, step.content + summary
        return
    first, last = fields.count("step_id_start"), fields.count("step_id_end")
    span = None if last is None else (first or 0, last)
    boundary = fields.text("boundary") or "replace"
    step.compaction = Compaction(boundary, summary or step.content, span, fields.count("tokens_before"))
    step.content = step.content if summary else []
    if child := fields.label("compaction_trajectory_id"):
        step.links.append(Link(child))
