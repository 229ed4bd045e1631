"""What a message means, in the dialects of OpenAI, Anthropic, Gemini and ShareGPT."""

import re
from typing import Any

from ..._model.entities import Status
from ..._model.json_text import as_text, parse_json
from ..._model.times import iso_milliseconds
from ..core.dialects import CALLS_ROLE, ROLES, block_of, blocks_of, call_of, function_result, tool_schemas
from ..core.harnesses import as_typed, blocks_added_by, was_called_off
from ..core.messages import Block, Message, Response, SetupChange, text_of
from ..values import Json, at, fields, first, items, string, structured, text, word
from .bills import bill_of
from .envelopes import parts_of_item, plain_messages, whole_entries
from .smolagents import with_calls

_BODIES = ("content", "tool_calls", "function_call", "value", "system_prompt")
_PARTS = ("text", "thinking", "image", "tool_use", "tool_result")
_ROLES: dict[str, str] = {
    **ROLES,
    **dict.fromkeys(("gpt", "function_call", "tool_call"), "assistant"),
    **dict.fromkeys(("observation", "tool_response"), "tool"),
}
# Of a reply that did not come to its end.
_STATES: dict[str | None, Status] = {"interrupted": "cancelled", "incomplete": "unfinished"}
# The types of the Responses API's items.
_ITEM = re.compile(r"reasoning|\w+_call(_output)?")
_TAG = re.compile(r"<(think|tool_call|tool_response)>")


def is_message(value: Any) -> bool:
    if type(value) is dict and "content" in value and type(role := value.get("role")) is str and role:
        return True
    return all(map(_is_plain, plain_messages(value)))


def _is_plain(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    has_role = string(first(value, "role", "from")) and not value.keys().isdisjoint(_BODIES)
    return bool(has_role) or _is_item(value)


def _is_item(value: Json) -> bool:
    if value.get("role") is not None or not _ITEM.fullmatch(text(value, "type") or ""):
        return False
    return not value.keys().isdisjoint(("call_id", "summary", "action"))


def _is_padded(value: Json) -> bool:
    """A table gives each object every key that any has, with null for those that it lacks."""
    return None in value.values()


def _without_nulls(value: Any, depth: int = 3) -> Any:
    """As deep as a call's arguments."""
    if not depth or not isinstance(value, dict):
        return value
    return {name: _without_nulls(each, depth - 1) for name, each in value.items() if each is not None}


def _decode(entry: Any, raw: Any, name: str, model: str | None) -> list[Message]:
    """The messages of one entry of a list. `name` is its index."""
    if not is_message(entry):
        return [Message("event", name, name="unknown", preview=as_text(entry))]
    messages: list[Message] = []
    for plain in plain_messages(entry):
        for message in _messages(plain, name, model):
            message.id, message.raw = f"{name}.{len(messages)}" if messages else name, message.raw or raw
            if "timestamp" in plain:
                message.time = iso_milliseconds(plain["timestamp"])
            messages.append(message)
    return messages


def _messages(entry: Json, name: str, model: str | None) -> list[Message]:
    speaker, is_item = entry.get("role"), False
    if speaker is None:
        speaker, is_item = entry.get("from"), _is_item(entry)
    role = speaker.strip().lower() if type(speaker) is str else ""
    role, content = _ROLES.get(role, role), entry.get("content")
    if content is None and (content := first(entry, "value", "refusal")) is None:
        content = entry.get("text") or entry.get("system_prompt")
    if is_item:
        is_output = entry["type"].endswith("_output")
        role, content = ("tool", entry.get("output")) if is_output else ("assistant", parts_of_item(entry))
    if type(content) is dict and text(content, "type") in _PARTS:
        content = [content]
    results: list[Message] = []
    blocks: list[Block] = []
    if type(content) is list:
        for part in map(_plain_part, content):
            if type(part) is dict and type(part.get("tool_use_id")) is str:
                results.append(_result(part, part.get("content")))
            else:
                blocks.append(block_of(part))
    elif role == "tool" and entry.get("tool_call_id") and "requestor" not in entry:
        return [_result(entry, content)]
    else:
        blocks = blocks_of(content)
    if entry.get("requestor") == "user":
        return [Message("event", blocks=blocks, name="user's tool")]
    if role == "assistant":
        if speaker in ("function_call", "tool_call"):
            called = structured(first(entry, "value", "content"))
            blocks = [call_of(each) for each in (called if isinstance(called, list) else [called])]
        response = _response(entry, name, model)
        return [Message("assistant", blocks=_reply(entry, blocks, name), response=response), *results]
    if role == "tool":
        if not (results or word(entry, "tool_call_id")):
            tagged = _untagged(text_of(blocks), ("tool_response",))
            results = [_result(entry, block.text) for block in tagged if block.type == "other"]
        return results or [_result(entry, content)]
    if results and not blocks:
        return results
    producer = blocks_added_by(blocks) if role == "user" else role
    said = Message("user" if producer is None else "context", blocks=blocks, name=producer)
    said.preview = as_typed([text_of(blocks)]) or None
    return [*results, said]


def _response(entry: Json, name: str, model: str | None) -> Response:
    usage, billing = bill_of(entry)
    stop = word(entry, "stop_reason", "finish_reason")
    model = string(entry["model"]) or model if "model" in entry else model
    cut = _STATES.get(word(entry, "state")) if "state" in entry else None
    response = Response(name, word(entry, "id") if usage else None, model, usage, bool(cut), stop)
    response.status, response.billing = cut or "ok", billing
    if "request_timestamp" in entry:
        response.start = iso_milliseconds(entry["request_timestamp"])
    return response


def _plain_part(part: Any) -> Any:
    """With a result of Gemini's or Bedrock's in the shape of Anthropic's."""
    if not isinstance(part, dict):
        return part
    if (part := _without_nulls(part) if _is_padded(part) else part).get("type") in _PARTS:
        return part
    if fields(part, "functionResponse") or fields(part, "function_response"):
        answer = function_result(part)
        said, failed = text_of(answer.blocks), answer.status != "ok"
        return {"tool_use_id": answer.call_id or "", "content": said, "is_error": failed}
    if result := fields(part, "toolResult"):
        content = [as_text(each["json"]) if at(each, "json") else each for each in items(result, "content")]
        failed = result.get("status") == "error"
        return {"tool_use_id": result.get("toolUseId"), "content": content, "is_error": failed}
    return part


def _reply(entry: Json, blocks: list[Block], name: str) -> list[Block]:
    if type(calls := entry.get("tool_calls", [])) is not list:
        calls = items(structured(calls))
    if entry.get("function_call"):
        calls = [*calls, entry["function_call"]]
    calls = list(map(_without_nulls, calls)) if calls and _is_padded(entry) else calls
    if not calls and "call" not in [block.type for block in blocks]:
        tags = ("think", "tool_call")
        blocks = [
            b for each in blocks for b in (_untagged(each.text, tags) if each.type == "text" else [each])
        ]
    if (thoughts := first(entry, "reasoning_content", "reasoning", "thinking")) and type(thoughts) is str:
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
        block = Block("reasoning" if tag == "think" else "other", inner)
        if tag == "tool_call":
            block = call_of(call if isinstance(call := parse_json(inner), dict) else inner)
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
    elif holder.get("outcome") in ("denied", "interrupted", "skipped"):
        result.status = "cancelled"
    return result


def units_of(beside: Json, entries: list[Any]) -> list[tuple[Any, list[Message]]]:
    """With what depends on the entries before."""
    units: list[tuple[Any, list[Message]]] = []
    is_opening, instructions, run, model = True, None, None, word(beside, "model", "model_name")
    before: Any = None
    if beside:
        prompt = first(beside, "system", "instructions") or items(beside, "systemInstruction", "parts")
        tools = tool_schemas(first(beside, "tools", "functions")) or None
        setup = SetupChange(text_of(blocks_of(prompt)) if prompt else None, tools=tools)
        units.append((beside, [Message("system", "top", name="metadata", setup=setup)]))
    for number, end, entry in whole_entries(with_calls(entries)):
        raw = entries[number] if end == number + 1 else entries[number:end]
        messages = _decode(entry, raw, str(number), model)
        for each in messages if is_opening else ():
            if is_opening := is_opening and each.name == "system":
                each.role, each.setup = "system", SetupChange(sections={each.id or "": text_of(each.blocks)})
        response = messages[0].response if messages else None
        if not number and response and entry.get("turn_idx") == 0 and not response.usage:
            # tau2-bench opens with a greeting that no model wrote.
            response = messages[0].response = None
        if response is None:
            run = None
        else:
            is_item = "type" in entry and _is_item(entry)
            is_piece = is_item or entry.get("type") == "message"
            # A whole Anthropic response has the type "message" too.
            if run and (is_piece or run[1]) and entry.get("stop_reason") is None:
                response.name = run[0]
            elif entry.get("role") == CALLS_ROLE and at(before, "role") == "assistant":
                response.name = str(number - 1)
            run = (response.name, is_item) if is_piece or run else None
        given = entry.get("instructions") if type(entry) is dict else None
        if given and given != instructions and type(given) is str:
            instructions, setup = given, SetupChange(sections={"": given})
            units.append(({"instructions": given}, [Message("system", f"{number}.system", setup=setup)]))
        units.append((before := raw, messages))
    return units
