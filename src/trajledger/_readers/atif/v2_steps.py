"""One step of a v2 document."""

from msgspec.structs import astuple

from ..._model.entities import NO_USAGE, TOKEN_FIELDS, Charge, Usage
from ..._model.json_text import as_text
from ..._model.payload import Failure
from ..._model.times import LATEST_MS
from ..core.harnesses import was_called_off
from ..core.messages import Block, Compaction, Response, text_of
from .content import Content
from .fields import Fields
from .kinds import note_speaker
from .steps import MOST_ATTEMPTS, Call, Cut, Link, Part, Step, bill, is_spent, new_step

# The folding of events adds these, for times that only an event's timestamp tells.
SEEN_AT, ANSWERED_AT = "(first event)", "(last result)"
_FAILED = ("errored", "timed_out")


def read_step(fields: Fields, model: Fields, content: Content) -> Step:
    notes = content.restore(fields)
    step = new_step(fields, "actions", "actions")
    step.blocks = content.blocks(fields.get("content")) + notes
    if citations := fields.get("citations"):
        step.blocks.append(Block("other", value={"citations": citations}))
    step.inherited, step.name = bool(fields.text("original_trajectory_id")), fields.label("agent_name")
    stated = fields.free("extensions").free("com.harborframework.v1").count("llm_call_count")
    step.set_response(_response(step, fields, model), stated)
    stop = step.response.stop_reason = fields.label("stop_reason")
    if error := fields.text("error"):
        step.failure = Failure(message=error)
    # A harness words an interruption as an error too.
    step.status = "cancelled" if stop == "cancelled" else "error" if error or stop in _FAILED else "ok"
    _time(step, fields)
    step.set_first_token(fields.object("metrics").number("time_to_first_token_ms"))
    step.calls = [_call(action, step, content) for action in fields.objects("actions")]
    if compaction := fields.object("compaction"):
        _note_compaction(step, compaction, content)
    elif step.source == "user":
        note_speaker(step)
    return step


def _usage(metrics: Fields) -> Usage:
    return Usage(*map(metrics.count, TOKEN_FIELDS))


def _response(part: Part, holder: Fields, default_model: Fields) -> Response:
    metrics, own = holder.object("metrics"), holder.object("model")
    is_same = own.get("name") in (None, default_model.get("name"))
    model = Fields(default_model.value | own.value, own.report) if is_same else own
    name, usage = model.label("name"), _usage(metrics)
    part.options = model.without("name", "provider")
    response = Response(None, metrics.label("response_id"), name, usage, provider=model.label("provider"))
    attempts = min((metrics.count("retry_count") or 0) + 1, MOST_ATTEMPTS)
    bill(response, recorded_cost_usd=metrics.number("cost_usd"), attempts=attempts)
    if shares := [Charge(each.label("model_name"), _usage(each)) for each in metrics.objects("granular")]:
        response.model = name or shares[0].model
        charges = tuple(share for share in shares if name and share.model not in (None, name))
        charged = astuple(sum((charge.usage for charge in charges), NO_USAGE))
        if all((some or 0) <= (whole or 0) for some, whole in zip(charged, astuple(usage), strict=True)):
            bill(response, charges=charges)
    return response


def _time(step: Step, fields: Fields) -> None:
    """A step's own end covers its tools, and one that was upgraded from v1 has no length."""
    start, end = fields.time("start_time"), fields.time("end_time")
    end = _checked(start, end, fields)
    duration = fields.free("metrics").number("duration_ms")
    step.start = start or fields.time(SEEN_AT)
    if step.start and duration is not None and step.start + duration < LATEST_MS:
        step.time, step.estimated = step.start + duration, start is None
    elif start and end != start and not fields.get("actions"):
        step.time = end


def _checked(start: float | None, end: float | None, fields: Fields) -> float | None:
    if start and end and end < start:
        fields.report(f"the clock went back by {start - end:.0f} ms, so a duration is unknown")
        return None
    return end


def _call(action: Fields, step: Step, content: Content) -> Call:
    notes, canonical = content.restore(action), action.free("canonical")
    name, call_id, raw = action.label("name"), action.label("action_id"), action.without(SEEN_AT, ANSWERED_AT)
    block = Block("call", as_text(action.get("arguments")) or "", name, call_id)
    call = Call("tool", name=name, call_id=call_id, call=block, raw=raw)
    call.parent_id = action.label("parent_action_id")
    if (role := action.label("type")) not in (None, "tool"):
        call.role, call.name, call.preview = "context", name or role, block.text
    elif call.parent_id:
        call.role, block.kind = "subtool", "subtool"
    elif canonical.get("mcp"):
        block.kind = "mcp"
    call.blocks = content.blocks(action.get("output")) + notes
    call.is_sent = action.get("output") is not None or bool(notes)
    start, end = action.time("start_time"), action.time("end_time")
    last = end or action.time(ANSWERED_AT)
    if start:
        call.start, call.time, call.estimated = start, _checked(start, last, action), last != end
    elif (began := action.time(SEEN_AT) or step.time) and last and began <= last:
        call.start, call.time = began, last
    else:
        call.start = last or began or step.start
    if action.free("approval").get("decision") in ("rejected", "timeout") or (
        call.role != "context" and action.get("errored") is not False and was_called_off(text_of(call.blocks))
    ):
        call.status = "cancelled"
    elif action.flag("errored"):
        call.status = "error"
    elif not (call.is_sent or last or call.role == "context" or action.get("errored") is False):
        call.status = "cancelled" if step.status == "cancelled" else "unfinished"
    call.meta = {part: action.get(part) for part in ("canonical", "approval") if action.get(part)} or None
    if action.get("metrics") and is_spent(response := _response(call, action, action.free("model"))):
        call.response = response
    for each in (canonical, *canonical.free("multi").objects("actions")) if canonical else ():
        if child := each.free("subagent").label("trajectory_id"):
            call.links += (Link(child),)
    return call


def _note_compaction(step: Step, fields: Fields, content: Content) -> None:
    summary = content.blocks(fields.text("summary"))
    if fields.get("trigger") == "injection":
        step.injected, step.blocks = True, [*step.blocks, *summary]
        return
    first, last = fields.count("step_id_start"), fields.count("step_id_end")
    span = None if last is None else (first or 0, last)
    boundary = fields.text("boundary") or "replace"
    step.cut = Cut(boundary, summary or list(step.blocks), span)
    step.compaction = Compaction(fields.count("tokens_before"))
    step.blocks = step.blocks if summary else []
    if child := fields.label("compaction_trajectory_id"):
        step.links = (Link(child),)
