"""One step of a v1 document."""

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import cast

from ..._model.entities import NO_USAGE, Charge, Reported, Usage
from ..._model.json_text import as_text
from ..core.dialects import usage_of
from .content import Content, call_kind
from .fields import Fields, ignore
from .steps import Call, Compaction, Link, Metrics, Source, Step, text_of

_CACHE_WRITES = (
    "cache_creation_input_tokens", "cache_write_input_tokens", "cache_write_tokens", "cache_creation_tokens",
)  # fmt: skip
_REASONING = ("reasoning_tokens", "reasoning_output_tokens", "thoughts_tokens", "thoughts")
_ERROR_MARKS = ("tool_result_is_error", "is_error", "error")
_ERROR_TEXT = "[error] tool reported failure"


@dataclass(frozen=True)
class Dialect:
    """What a step's meaning depends on."""

    content: Content
    minor_version: int
    agent: str | None
    model: str | None
    is_export: bool


def read_step(fields: Fields, name: str, dialect: Dialect) -> Step:
    source, extra = fields.get("source"), fields.free("extra")
    if source not in ("system", "user", "agent"):
        fields.report("source is not system, user or agent")
        source = "agent" if fields.get("metrics") or fields.get("tool_calls") else "unknown"
    step = Step(cast(Source, source), [fields.without("observation")], name, fields.count("step_id"))
    step.start, step.copied = fields.time("timestamp"), fields.flag("is_copied_context")
    if reasoning := fields.text("reasoning_content"):
        step.content.append({"type": "reasoning", "text": reasoning})
    step.content += dialect.content.blocks(fields.get("message"))
    step.metrics, step.stop_reason = _metrics(fields, dialect), extra.label("stop_reason")
    stated = fields.count("llm_call_count")
    step.requests = max(int(source == "agent") if stated is None else stated, int(step.metrics.is_spent))
    step.metrics.billing["summed_calls"] = max(1, step.requests)
    results = fields.object("observation").objects("results")
    step.calls = _calls(fields.objects("tool_calls"), results, dialect.content)
    _note_compaction(step, fields, results)
    for call in step.calls:
        call.start = step.start
    return step


def _metrics(step: Fields, dialect: Dialect) -> Metrics:
    metrics, effort = step.object("metrics"), step.get("reasoning_effort")
    extra = metrics.free("extra")
    prompt, output = metrics.count("prompt_tokens"), metrics.count("completion_tokens")
    read, written, reasoning = (
        metrics.count("cached_tokens"),
        extra.count(*_CACHE_WRITES),
        extra.count(*_REASONING),
    )
    if prompt is not None and dialect.minor_version < 2:
        prompt += read or 0
    # Harbor's converter for OpenCode leaves these out, under names that tell it from a faithful export.
    if dialect.agent == "opencode" and "cache_creation_input_tokens" not in extra.value:
        prompt = None if prompt is None else prompt + (written or 0)
        output = None if output is None else output + (reasoning or 0)
    usage, charges = Usage(prompt, read, written, output, reasoning), _charges(extra)
    return Metrics(
        # Harbor's counts are those of Claude's top level, which leaves the iterations out.
        usage if dialect.is_export else sum((charge.usage for charge in charges), usage),
        model=step.label("model_name") or dialect.model,
        provider=extra.label("provider") or step.free("extra").label("provider"),
        options=None if effort is None else {"reasoning_effort": effort},
        cost=metrics.number("cost_usd"),
        charges=charges,
        billing={
            "cache_write_1h_tokens": extra.free("cache_creation").count("ephemeral_1h_input_tokens"),
            "web_searches": extra.free("server_tool_use").count("web_search_requests"),
            "speed": extra.label("speed"),
            "service_tier": extra.label("service_tier"),
            "region": extra.label("inference_geo"),
        },
        response_id=extra.label("response_id") or step.free("extra").label("response_id"),
    )


def _charges(extra: Fields) -> tuple[Charge, ...]:
    """Claude's other iterations are in its counts already, or were not billed."""
    return tuple(
        Charge(each.label("model"), usage_of(each.value) or NO_USAGE)
        for each in extra.objects("iterations")
        if each.get("type") in ("advisor_message", "compaction")
    )


def stated_totals(final: Fields, dialect: Dialect) -> Reported:
    """Writers give 0 for what they did not count."""
    extra, read = final.free("extra"), final.count("total_cached_tokens")
    prompt = final.count("total_prompt_tokens")
    counts = (
        prompt and prompt + (read or 0) * (dialect.minor_version < 2),
        read,
        extra.count(*_CACHE_WRITES, *(f"total_{name}" for name in _CACHE_WRITES)),
        final.count("total_completion_tokens"),
        extra.count(*_REASONING),
    )
    return Reported(Usage(*(each or None for each in counts)), final.number("total_cost_usd") or None)


def _calls(declared: list[Fields], results: list[Fields], content: Content) -> list[Call]:
    calls: list[Call] = []
    waiting: defaultdict[str | None, deque[Call]] = defaultdict(deque)
    for each in declared:
        name, call_id = each.label("function_name"), each.label("tool_call_id")
        calls.append(Call(call_kind(name), [each.value], call_id, name, as_text(each.get("arguments"))))
        waiting[call_id].append(calls[-1])
    observed: list[Call] = []
    for result in results:
        call_id = result.label("source_call_id")
        if call_id and (same := waiting.get(call_id)):
            # Calls that share an id take its results in order, and the last takes all that are left.
            call = same.popleft() if len(same) > 1 else same[0]
        elif call_id is None and len(calls) == len(results) == 1:
            call = calls[0]
        else:
            observed.append(call := Call("context", [], name="observation"))
        add_result(call, result, content)
    if any(each.raw[0].get("source_call_id") is None for each in observed):
        # They were answered together.
        for call in calls:
            call.status = "ok" if call.status == "unfinished" else call.status
    return calls + observed


def add_result(call: Call, result: Fields, content: Content) -> None:
    blocks, extra = content.blocks(result.get("content")), result.free("extra")
    call.raw.append(result.value)
    if result.get("content") is not None:
        call.output = call.output or []
        call.output += blocks
    call.meta = extra.value or call.meta
    marks = [extra.get(name) for name in _ERROR_MARKS if extra.get(name) is not None]
    failed = any(marks) if marks else text_of(blocks).rstrip().endswith(_ERROR_TEXT)
    call.is_judged |= failed or bool(marks)
    call.status = "error" if failed or call.status == "error" else "ok"
    refs = result.objects("subagent_trajectory_ref")
    call.links += [Link(ref.label("trajectory_id"), ref.text("trajectory_path")) for ref in refs]


def sidechain_started_by(call: Call) -> str | None:
    """Harbor's converter for Claude Code keeps the id that the spawning call returned."""
    extra = Fields(call.meta or {}, ignore)
    return extra.free("tool_result_metadata", "tool_use_result").label("agentId")


def _note_compaction(step: Step, fields: Fields, results: list[Fields]) -> None:
    marker = fields.free("extra", "context_management")
    observed = [call for call in step.calls if call.kind == "context"]
    # Older Terminus files have no marker.
    names = [link.path or link.id or "" for call in observed for link in call.links]
    is_unmarked = step.source == "system" and any("summar" in name for name in names)
    if marker.get("type") == "injection":
        step.injected = True
    elif marker or is_unmarked:
        summary = [block for call in observed for block in call.output or ()]
        step.compaction = Compaction(marker.text("boundary") if marker else "replace", summary)
        step.links = [link for call in observed for link in call.links]
        step.calls = [call for call in step.calls if call.kind != "context"]
        step.raw = [fields.value] if results else step.raw
