"""One step of a v1 document."""

from dataclasses import dataclass
from typing import get_args

from ..._model.entities import NO_USAGE, Charge, Reported, SumKind, Usage
from ..._model.json_text import as_text
from ..core.dialects import usage_of
from ..core.harnesses import was_called_off
from ..core.messages import Block, Response, text_of
from .content import Content
from .fields import Fields, ignore
from .kinds import note_speaker
from .steps import Call, Cut, Link, Step, bill, new_step

_CACHE_WRITES = (
    "cache_creation_input_tokens", "cache_write_input_tokens", "cache_write_tokens", "cache_creation_tokens",
)  # fmt: skip
_REASONING = ("reasoning_tokens", "reasoning_output_tokens", "thoughts_tokens", "thoughts")
_ERROR_MARKS = ("tool_result_is_error", "is_error", "error")
_PRICE_TERMS = frozenset(
    ("cache_creation", "server_tool_use", "speed", "service_tier", "inference_geo", "iterations")
)
_ERROR_TEXT = "[error] tool reported failure"


@dataclass(frozen=True)
class Dialect:
    """What a step's meaning depends on."""

    content: Content
    minor_version: int
    agent: str | None
    model: str | None
    is_export: bool


def read_step(fields: Fields, dialect: Dialect) -> Step:
    step, extra, given = new_step(fields, "tool_calls", "observation"), fields.free("extra"), fields.value
    step.start = fields.time("timestamp")
    step.inherited = "is_copied_context" in given and fields.flag("is_copied_context")
    step.blocks = dialect.content.blocks(given.get("message"))
    if "reasoning_content" in given and (reasoning := fields.text("reasoning_content")):
        step.blocks.insert(0, Block("reasoning", reasoning))
    if (effort := given.get("reasoning_effort")) is not None:
        step.options = {"reasoning_effort": effort}
    step.set_response(_response(fields, extra, dialect), fields.count("llm_call_count"))
    results = fields.object("observation").objects("results")
    step.calls = _calls(fields.objects("tool_calls"), results, dialect)
    if step.source == "system" or "context_management" in extra.value:
        _note_compaction(step, fields)
    if step.source == "user":
        note_speaker(step)
    for call in step.calls:
        call.start = step.start
    return step


def _response(step: Fields, about: Fields, dialect: Dialect) -> Response:
    metrics = step.object("metrics")
    if not (metrics.value or about.value):
        return Response(model=step.label("model_name") or dialect.model, usage=NO_USAGE)
    extra, read = metrics.free("extra"), metrics.count("cached_tokens")
    prompt, output = metrics.count("prompt_tokens"), metrics.count("completion_tokens")
    written, reasoning = extra.count(*_CACHE_WRITES), extra.count(*_REASONING)
    if prompt is not None and dialect.minor_version < 2:
        prompt += read or 0
    # Harbor's converter for OpenCode leaves these out, under names that tell it from a faithful export.
    if dialect.agent == "opencode" and "cache_creation_input_tokens" not in extra.value:
        prompt = None if prompt is None else prompt + (written or 0)
        output = None if output is None else output + (reasoning or 0)
    usage = Usage(prompt, read, written, output, reasoning)
    response = Response(
        model=step.label("model_name") or dialect.model,
        usage=usage,
        stop_reason=about.label("stop_reason"),
        id=extra.label("response_id") or about.label("response_id"),
        provider=extra.label("provider") or about.label("provider"),
    )
    if (cost := metrics.number("cost_usd")) is not None:
        bill(response, recorded_cost_usd=cost)
    if not _PRICE_TERMS.isdisjoint(extra.value):
        # Claude's other iterations are in its counts already, or were not billed.
        added = (
            it for it in extra.objects("iterations") if it.get("type") in ("advisor_message", "compaction")
        )
        charges = tuple(Charge(each.label("model"), usage_of(each.value) or NO_USAGE) for each in added)
        # Harbor's counts are those of Claude's top level, which leaves these out.
        response.usage = usage if dialect.is_export else sum((charge.usage for charge in charges), usage)
        bill(
            response,
            charges=charges,
            cache_write_1h_tokens=extra.free("cache_creation").count("ephemeral_1h_input_tokens"),
            web_searches=extra.free("server_tool_use").count("web_search_requests"),
            speed=extra.label("speed"),
            service_tier=extra.label("service_tier"),
            region=extra.label("inference_geo"),
        )
    return response


def stated_totals(final: Fields, dialect: Dialect) -> Reported:
    """Other writers give 0 for what they did not count."""
    extra, read = final.free("extra"), final.count("total_cached_tokens")
    prompt = final.count("total_prompt_tokens")
    counts = (
        prompt and prompt + (read or 0) * (dialect.minor_version < 2),
        read,
        extra.count(*_CACHE_WRITES, *(f"total_{name}" for name in _CACHE_WRITES)),
        final.count("total_completion_tokens"),
        extra.count(*_REASONING),
    )
    kind = next((each for each in get_args(SumKind) if each == extra.text("sum_kind")), None)
    usage = Usage(*(each if kind else each or None for each in counts))
    return Reported(usage, final.number("total_cost_usd") or None, kind)


def declared_call(fields: Fields) -> Call:
    name, call_id = fields.label("function_name"), fields.label("tool_call_id")
    block = Block("call", as_text(fields.value.get("arguments")) or "", name, call_id)
    return Call("tool", name=name, call_id=call_id, call=block, raws=[fields.value], status="unfinished")


def _calls(declared: list[Fields], results: list[Fields], dialect: Dialect) -> list[Call]:
    calls, observed = list(map(declared_call, declared)), []
    waiting: dict[str | None, list[Call]] = {}
    for call in reversed(calls):
        waiting.setdefault(call.call_id, []).append(call)
    for result in results:
        call_id = result.label("source_call_id")
        if call_id and (same := waiting.get(call_id)):
            # Calls that share an id take its results in order, and the last takes all that are left.
            call = same.pop() if len(same) > 1 else same[0]
        elif call_id is None and len(calls) == len(results) == 1:
            call = calls[0]
        else:
            observed.append(call := Call("context", name="observation", call=Block("call")))
        add_result(call, result, dialect)
    if observed and any(each.raw.get("source_call_id") is None for each in observed):
        # They were answered together.
        for call in calls:
            call.status = "ok" if call.status == "unfinished" else call.status
    return calls + observed


def add_result(call: Call, result: Fields, dialect: Dialect) -> None:
    content, extra = result.value.get("content"), result.free("extra").value
    blocks, call.raw, call.meta = dialect.content.blocks(content), result.value, extra or call.meta
    call.raws.append(result.value)
    call.blocks += blocks
    call.is_sent |= content is not None
    marks = [extra[name] for name in _ERROR_MARKS if extra.get(name) is not None] if extra else []
    text = text_of(blocks)
    failed = any(marks) if marks else text.rstrip().endswith(_ERROR_TEXT)
    call.is_judged |= failed or bool(marks)
    if (failed or not marks) and call.role != "context" and not dialect.is_export and was_called_off(text):
        call.status = "cancelled"
    elif call.status in ("ok", "unfinished"):
        call.status = "error" if failed else "ok"
    if "subagent_trajectory_ref" in result.value:
        refs = result.objects("subagent_trajectory_ref")
        call.links += tuple(Link(ref.label("trajectory_id"), ref.text("trajectory_path")) for ref in refs)


def sidechain_started_by(call: Call) -> str | None:
    """Harbor's converter for Claude Code keeps the id that the spawning call returned."""
    extra = Fields(call.meta or {}, ignore)
    return extra.free("tool_result_metadata").free("tool_use_result").label("agentId")


def _note_compaction(step: Step, fields: Fields) -> None:
    marker = fields.free("extra").free("context_management")
    observed = [call for call in step.calls if call.role == "context"]
    # Older Terminus files have no marker.
    names = [link.path or link.id or "" for call in observed for link in call.links]
    is_unmarked = step.source == "system" and any("summar" in name for name in names)
    if marker.get("type") == "injection":
        step.injected = True
    elif marker or is_unmarked:
        summary = [block for call in observed for block in call.blocks]
        step.cut = Cut(marker.text("boundary") if marker else "replace", summary)
        step.links = tuple(link for call in observed for link in call.links)
        step.calls = [call for call in step.calls if call.role != "context"]
        step.raw = fields.value
