"""What a message means, in the dialects of OpenAI, Anthropic, Gemini and ShareGPT."""

import re
from typing import Any

from ..._model.json_text import as_text, parse_json
from ..._model.times import iso_milliseconds
from ..core.dialects import (
    block_of,
    blocks_of,
    call_of,
    function_result,
    plain_message,
    tool_schemas,
    usage_of,
)
from ..core.harnesses import as_typed, blocks_added_by, was_called_off
from ..core.messages import Block, Message, Response, SetupChange, text_of
from ..values import Json, at, fields, first, items, string, structured, text, word

_BODIES = ("content", "tool_calls", "function_call", "value", "system_prompt")
_PARTS = ("text", "thinking", "image", "tool_use", "tool_result")
_ROLES = {
    "developer": "system", "human": "user", "gpt": "assistant", "ai": "assistant", "model": "assistant",
    "function_call": "assistant", "tool_call": "assistant", "function": "tool", "observation": "tool",
    "tool_response": "tool",
}  # fmt: skip
# The types of the Responses API's items.
_ITEM = re.compile(r"reasoning|\w+_call(_output)?")
_TAG = re.compile(r"<(think|tool_call|tool_response)>")


def is_message(value: Any) -> bool:
    if type(value) is dict and "content" in value and type(role := value.get("role")) is str and role:
        return True
    if not isinstance(value := plain_message(value), dict):
        return False
    has_role = string(first(value, "role", "from")) and not value.keys().isdisjoint(_BODIES)
    return bool(has_role) or _is_item(value)


def _is_item(value: Json) -> bool:
    if value.get("role") is not None or not _ITEM.fullmatch(text(value, "type") or ""):
        return False
    return not value.keys().isdisjoint(("call_id", "summary", "action"))


def _is_padded(value: Any) -> bool:
    """A table gives each object every key that any has, with null for those that it lacks."""
    return isinstance(value, dict) and None in value.values()


def _without_nulls(value: Any, depth: int = 3) -> Any:
    """As deep as a call's arguments."""
    if not depth or not isinstance(value, dict):
        return value
    return {name: _without_nulls(each, depth - 1) for name, each in value.items() if each is not None}


def _decode(entry: Any, name: str, model: str | None) -> list[Message]:
    """The messages of one entry of a list. `name` is its index."""
    if not is_message(entry):
        return [Message("event", name, name="unknown", preview=as_text(entry))]
    raw, entry = entry, plain_message(entry)
    speaker, is_item = entry.get("role"), False
    if speaker is None:
        speaker, is_item = entry.get("from"), _is_item(entry)
    role = speaker.strip().lower() if type(speaker) is str else ""
    role, content = _ROLES.get(role, role), entry.get("content")
    if content is None and (content := first(entry, "value", "refusal")) is None:
        content = entry.get("text") or entry.get("system_prompt")
    if is_item:
        is_output = entry["type"].endswith("_output")
        role, content = "tool" if is_output else "assistant", entry.get("output")
    if type(content) is dict and text(content, "type") in _PARTS:
        content = [content]
    if isinstance(content, list):
        parts = [_typed(_without_nulls(part) if _is_padded(part) else part) for part in content]
        results = [
            _result(part, part.get("content")) for part in parts if text(part, "tool_use_id") is not None
        ]
        blocks = [block_of(part) for part in parts if text(part, "tool_use_id") is None]
    else:
        results, blocks = [], blocks_of(content)
    if entry.get("requestor") == "user":
        messages = [Message("event", blocks=blocks, name="user's tool")]
    elif role == "assistant":
        usage = usage_of(entry["usage"]) if entry.get("usage") else None
        stop, model = word(entry, "stop_reason", "finish_reason"), string(entry.get("model")) or model
        response = Response(name, word(entry, "id") if usage else None, model, usage, False, stop, "ok")
        if type(cost := entry.get("cost")) is float and 0 <= cost < 1e9:
            response.billing = {"recorded_cost_usd": cost}
        if is_item or speaker in ("function_call", "tool_call"):
            blocks = _item_blocks(entry, is_item)
        messages = [Message("assistant", blocks=_reply(entry, blocks, name), response=response), *results]
    elif role == "tool":
        if not (results or word(entry, "tool_call_id")):
            tagged = _untagged(text_of(blocks), ("tool_response",))
            results = [_result(entry, block.text) for block in tagged if block.type == "other"]
        messages = results or [_result(entry, content)]
    else:
        producer = blocks_added_by(blocks) if role == "user" else role
        said = Message("user" if producer is None else "context", blocks=blocks, name=producer)
        said.preview = as_typed([text_of(blocks)]) or None
        messages = [*results, said] if blocks or not results else results
    time = iso_milliseconds(entry["timestamp"]) if "timestamp" in entry else None
    for number, message in enumerate(messages):
        message.id, message.time = f"{name}.{number}" if number else name, time
        message.raw = message.raw or raw
    return messages


def _typed(part: Any) -> Any:
    """Bedrock's and Gemini's parts have no type: each lies under the name of its kind."""
    if fields(part, "functionResponse") or fields(part, "function_response"):
        answer = function_result(part)
        said, failed = text_of(answer.blocks), answer.status != "ok"
        return {"tool_use_id": answer.call_id or "", "content": said, "is_error": failed}
    if call := fields(part, "toolUse"):
        return call | {"type": "tool_use", "id": call.get("toolUseId")}
    if result := fields(part, "toolResult"):
        content = [as_text(each["json"]) if at(each, "json") else each for each in items(result, "content")]
        failed = result.get("status") == "error"
        return {"tool_use_id": result.get("toolUseId"), "content": content, "is_error": failed}
    thought = text(part, "reasoningContent", "reasoningText", "text")
    return {"type": "thinking", "thinking": thought} if thought else part


def _item_blocks(entry: Json, is_item: bool) -> list[Block]:
    """Of an entry that is nothing but reasoning or calls."""
    if not is_item:
        called = structured(first(entry, "value", "content"))
        return [call_of(each) for each in (called if isinstance(called, list) else [called])]
    if entry["type"] == "reasoning":
        return [Block("reasoning", text_of(blocks_of(entry.get("summary") or entry.get("content"))))]
    return [call_of(entry | {"name": entry.get("name") or entry["type"].removesuffix("_call")})]


def _reply(entry: Json, blocks: list[Block], name: str) -> list[Block]:
    calls = items(structured(entry.get("tool_calls")))
    if entry.get("function_call"):
        calls = [*calls, entry["function_call"]]
    calls = list(map(_without_nulls, calls)) if _is_padded(entry) else calls
    if not calls and all(block.type != "call" for block in blocks):
        tags = ("think", "tool_call")
        blocks = [
            b for each in blocks for b in (_untagged(each.text, tags) if each.type == "text" else [each])
        ]
    if thoughts := string(first(entry, "reasoning_content", "reasoning", "thinking")):
        blocks.insert(0, Block("reasoning", thoughts))
    blocks += map(call_of, calls)
    for number, block in enumerate(blocks):
        # Ids repeat, and each call counts.
        block.key = f"{name}.{number}" if block.type == "call" else None
    return blocks


def _untagged(content: str, tags: tuple[str, ...]) -> list[Block]:
    """A tool's response is an "other" block."""
    blocks, position = [], 0
    for opening in _TAG.finditer(content):
        if (tag := opening[1]) not in tags or opening.start() < position:
            continue
        if (end := content.find(f"</{tag}>", opening.end())) < 0:
            break
        inner = content[opening.end() : end].strip()
        if tag == "tool_call" and not isinstance(call := parse_json(inner), dict):
            call = {"arguments": inner}
        block = (
            call_of(call) if tag == "tool_call" else Block("reasoning" if tag == "think" else "other", inner)
        )
        blocks += [Block("text", content[position : opening.start()].strip()), block]
        position = end + len(tag) + 3
    blocks.append(Block("text", content[position:].strip() if position else content))
    return [block for block in blocks if block.text or block.type != "text"]


def _result(holder: Json, content: Any) -> Message:
    call_id = word(holder, "tool_use_id", "tool_call_id", "call_id")
    if call_id is None and holder.get("requestor"):
        call_id = word(holder, "id")
    # SWE-agent keeps its one id in a list.
    call_id = call_id or next(map(string, items(holder, "tool_call_ids")), None)
    result = Message("tool", blocks=blocks_of(content), call_id=call_id, raw=holder)
    if first(holder, "is_error", "error") is True:
        result.status = "cancelled" if was_called_off(text_of(result.blocks)) else "error"
    return result


def units_of(beside: Json, entries: list[Any]) -> list[tuple[Any, list[Message]]]:
    """With what depends on the entries before."""
    units, is_opening, run, model = [], True, None, word(beside, "model", "model_name")
    if beside:
        prompt = (
            first(beside, "system", "instructions") or items(beside, "systemInstruction", "parts") or None
        )
        tools = tool_schemas(first(beside, "tools", "functions")) or None
        setup = SetupChange(None if prompt is None else text_of(blocks_of(prompt)), tools=tools)
        units.append((beside, [Message("system", "top", name="metadata", setup=setup)]))
    for number, entry in enumerate(entries):
        message = (messages := _decode(entry, str(number), model))[0]
        is_opening &= message.name == "system"
        if is_opening:
            message.role, message.setup = (
                "system",
                SetupChange(sections={str(number): text_of(message.blocks)}),
            )
        elif not number and message.response and at(entry, "turn_idx") == 0 and not message.response.usage:
            # tau2-bench opens with a greeting that no model wrote.
            message.response = None
        is_piece = message.response and "type" in entry and (entry["type"] == "message" or _is_item(entry))
        # A whole Anthropic response has the type "message" too.
        if run and message.response and (is_piece or run[1]) and at(entry, "stop_reason") is None:
            message.response.name = run[0]
        run = (message.response.name, _is_item(entry)) if message.response and (is_piece or run) else None
        units.append((entry, messages))
    return units
