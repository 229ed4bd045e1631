"""A request's input, as far as the steps before it tell."""

from ..._model.model_input import InputMessage, ModelInput
from ..._model.payload import Setup
from .steps import Block, Call, Step, text_of

# The format records what happened, and makes no promise about what was sent.
_UNLOGGED = "whatever the agent added or trimmed without a step"


def context_before(step: Step) -> tuple[list[Step], list[str]]:
    """The steps that the model still saw, and what is known to be missing from them."""
    path, before = [], step.after
    while before:
        path.append(before)
        replaces_all = (
            before.compaction and before.compaction.boundary == "replace" and not before.compaction.span
        )
        before = None if replaces_all or _is_start(before) else before.after
    kept: list[Step] = []
    lacks = [each.lacks for each in path if each.lacks]
    for each in reversed(path):
        compaction, place = each.compaction, len(kept)
        if compaction and compaction.span and compaction.boundary != "append":
            gone = [is_replaced(old, each) for old in kept]
            place = gone.index(True) if any(gone) else place
            kept = [old for old, is_gone in zip(kept, gone, strict=True) if not is_gone]
        elif compaction and compaction.boundary not in ("replace", "append"):
            lacks.append("which messages a compaction dropped")
        kept.insert(place, each)
    return kept, list(dict.fromkeys(lacks))


def _is_start(step: Step) -> bool:
    return step.source == "header" and not (step.after and step.after.setup is step.setup)


def _added(since: Step | None, step: Step) -> list[Step] | None:
    """What the context of `step` adds to that of `since`. None unless it only adds."""
    path, before = [], step.after
    while before and not before.compaction and not _is_start(before):
        path.append(before)
        if before is since:
            return path[::-1]
        before = before.after
    return None


def is_replaced(step: Step, by: Step) -> bool:
    compaction = by.compaction
    if compaction is None or compaction.boundary == "append" or step.kind in ("system", "event"):
        return False
    if compaction.span is None:
        return compaction.boundary == "replace"
    return step.number is not None and compaction.span[0] <= step.number <= compaction.span[1]


class Inputs:
    def __init__(self) -> None:
        # Inputs repeat one another, so they share their messages.
        self._messages: dict[Step, list[InputMessage]] = {}
        self._last: tuple[Step | None, list[InputMessage], list[str]] = None, [], []

    def of(self, step: Step) -> ModelInput:
        last, messages, lacks = self._last
        if (steps := _added(last, step)) is None:
            messages, (steps, lacks) = [], context_before(step)
        else:
            lacks = list(dict.fromkeys([*(each.lacks for each in reversed(steps) if each.lacks), *lacks]))
        setup = step.setup or Setup()
        for each in steps:
            if each not in self._messages:
                self._messages[each] = _messages(each)
        messages = messages + [message for each in steps for message in self._messages[each]]
        self._last = step, messages, lacks
        missing = {
            "the system prompt": setup.system is None,
            "the tool definitions": setup.tools_state != "recorded",
            "the messages between the calls of this step": step.requests > 1,
            _UNLOGGED: True,
        }
        return ModelInput(
            system=setup.system,
            messages=list(messages),
            tools=list(setup.tools) if setup.tools_state == "recorded" else None,
            fidelity="partial",
            missing=[*lacks, *(part for part, applies in missing.items() if applies)],
        )


def _messages(step: Step) -> list[InputMessage]:
    raw, messages = step.raw[0] if len(step.raw) == 1 else step.raw, []
    calls = [call for call in step.calls if call.kind in ("tool", "mcp")]
    if step.compaction:
        if summary := step.compaction.summary:
            messages.append(
                InputMessage("user", text_of(summary), summary, step.key, "context", "compaction", raw)
            )
    elif step.source == "agent" and (step.content or calls):
        declared: list[Block] = [
            {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments}
            for call in calls
        ]
        names, key = ", ".join(call.name or "" for call in calls) or None, step.key if step.kind else None
        blocks = [*step.content, *declared]
        messages.append(
            InputMessage(
                "assistant", text_of(step.content), blocks, key, "calls" if calls else "reply", names, raw
            )
        )
    elif step.kind in ("user", "context"):
        messages.append(
            InputMessage(
                "user" if step.source == "user" else "system",
                text_of(step.content),
                step.content,
                step.key,
                "user" if step.kind == "user" else "context",
                step.producer,
                raw,
            )
        )
    return messages + [
        _result(call) for call in step.calls if call.output is not None and call.kind != "subtool"
    ]


def _result(call: Call) -> InputMessage:
    blocks = call.output or []
    if call.kind == "context":
        return InputMessage("user", text_of(blocks), blocks, call.key, "context", call.name, call.raw[-1])
    return InputMessage("tool", text_of(blocks), blocks, call.key, "result", call.name, call.raw[-1])
