"""What one line of a rollout means, in any generation."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct, field

from ..._model.json_text import UnreadableJson, as_text, decode, parse_json
from ..._model.payload import Failure, Image, ToolSchema
from ..._model.text import preview
from ..core.dialects import block_of, blocks_of, tool_schemas
from ..core.harnesses import task_in
from ..core.messages import Block, Message, Response, SetupChange, count_images, text_of
from ..values import Json, at, count, fields, first, items, string, text
from .outcomes import operation_of, result_of

CALLS = {
    "function_call": None, "custom_tool_call": None, "tool_search_call": "tool_search",
    "local_shell_call": "local_shell", "web_search_call": "web_search",
    "image_generation_call": "image_generation",
}  # fmt: skip
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
USAGES = ("token_count", "token_usage_record")
# What Codex itself sends in the user's name. A person's own text may open with any other tag.
HARNESS = (
    "environment_context", "user_instructions", "subagent_notification", "AGENTS.md", "turn_aborted",
    "skill", "user_action", "hook_prompt", "recommended_plugins", "heartbeat",
)  # fmt: skip
# Codex puts these around each picture of a prompt.
IMAGE_TAGS = re.compile(r"^(?:<image(?: [^\n]*)?>|</image>)$\n?", re.MULTILINE)

_ITEM = "response_item"
_ENVELOPES = (_ITEM, "event_msg")
_TAG = re.compile(r"\s*(?:<([a-z][a-z_ ]{2,40})>|# (AGENTS\.md) instructions)")
# An editor puts its open files and selections before this heading.
_REQUEST = re.compile(r"^## My request(?: for Codex)?:\s*", re.MULTILINE)
_OPTIONS = (
    "model", "effort", "summary", "personality", "service_tier", "approval_policy", "sandbox_policy", "cwd",
)  # fmt: skip
_SHOWN = {
    "task_started": "turn_id", "thread_rolled_back": "num_turns", "token_usage_record": "response_id",
    "token_count": "", "agent_message": "", "agent_reasoning": "",
}  # fmt: skip
_RENAMED = {"turn_started": "task_started", "turn_complete": "task_complete"}
# Which response a line belongs to, and its usage, only the lines around it tell.
_RESPONSE = Response()


class Line(Struct, gc=False):
    type: Any = None
    payload: Any = None
    timestamp: Any = None
    ordinal: Any = None
    # The type of an item or an event, and of any other line its own.
    name: Any = field(default=None, name="record_type")


_LINE = msgspec.json.Decoder(Line)


def read_line(data: bytes) -> Line:
    """Raises `UnreadableJson`. A line of no known shape has no name, or a payload that is no dict."""
    try:
        line = decode(data, _LINE)
    except msgspec.ValidationError:
        return Line()
    if line.type in _ENVELOPES:
        name = line.payload.get("type") if type(line.payload) is dict else line.type
    else:
        name = line.type or line.name
        if line.payload is None and line.timestamp is None:
            # The oldest rollouts have no envelopes.
            line.payload, line.type = parse_json(data), _ITEM if string(name) in _ITEMS else line.type
    line.name = _RENAMED.get(name, name) if type(name) is str else None
    if line.ordinal is not None and not (type(line.ordinal) is int and 0 <= line.ordinal < 2**40):
        line.ordinal = number_in(line.ordinal)
    return line


def number_in(value: Any) -> int | None:
    """A count, also where it is written as text."""
    return count(parse_json(value) if type(value) is str else value)


def line_or_none(data: bytes) -> Line | None:
    try:
        return read_line(data)
    except UnreadableJson:
        return None


def messages_of(line: Line) -> list[Message]:
    """Without times, which are the parser's to give. A prompt's event is a "user" that is not sent."""
    name, body = line.name, line.payload
    if name is None or type(body) is not dict:
        return [_event(name, body)]
    if line.type == _ITEM:
        return _item(name, body)
    if name in _OBSERVED:
        return _OBSERVED[name](name, body)
    if name in _SHOWN:
        shown = (_SHOWN[name] and as_text(body.get(_SHOWN[name]))) or ""
        return [Message("event", name=name, preview=shown, response=_RESPONSE if name in USAGES else None)]
    return [operation_of(body, name)] if name.endswith(("_end", "_activity")) else [_event(name, body)]


def tag_of(text: str) -> str | None:
    match = _TAG.match(text)
    return match and (match[1] or match[2])


def asked_in(text: str) -> str:
    """A prompt without what an editor or the app put around it."""
    return _REQUEST.split(text, 1)[-1] if text.lstrip().startswith("#") else task_in(text)


def typed_text(message: Message) -> str:
    text = text_of(message.blocks)
    return IMAGE_TAGS.sub("", text) if len(message.blocks) > 1 and count_images(message.blocks) else text


def is_unmarked(item: Message) -> bool:
    """Whether a message in the user's name bears no sign of the harness."""
    is_user = item.role == "context" and item.name is None and at(item.raw, "role") == "user"
    return is_user and not typed_text(item).lstrip().startswith(("<", "Warning: "))


def _event(name: str | None, shown: Any) -> Message:
    return Message("event", name=name and preview(name), preview=as_text(shown) or "")


def _blocks(content: Any) -> list[Block]:
    if type(content) is not list:
        return [Block("text", content)] if type(content) is str else blocks_of(content)
    return list(map(_part, content))


def _part(part: Any) -> Block:
    if type(part) is dict and type(part.get("text")) is str:
        return Block("text", part["text"])
    block = block_of(part)
    if block.type == "image" and not block.text:
        block.image = Image(preview(text(part, "image_url") or "image"))
    return block if block.type in ("text", "image") else Block("other", name=block.name, value=part)


# What the model received or produced


def _item(name: str | None, item: Any) -> list[Message]:
    messages = _ITEMS.get(name, _other_item)(name or "", item)
    messages[0].raw = item
    return messages


def _other_item(name: str, item: Any) -> list[Message]:
    """An event, with a block if the model was given it."""
    event = _event(name, item)
    event.blocks = [Block("other", name=name, value=item)] * (name != "ghost_snapshot")
    return [event]


def _piece(blocks: list[Block]) -> Message:
    return Message("assistant", blocks=blocks, response=_RESPONSE, is_part=True)


def _message(name: str, item: Json) -> list[Message]:
    blocks = _blocks(item.get("content"))
    if item.get("role") == "assistant":
        return [_piece(blocks)]
    role, message = string(item.get("role")), Message("context", blocks=blocks, starts_turn=False)
    said, kinds = typed_text(message), at(item, "internal_chat_message_metadata_passthrough")
    if at(kinds, "content_item_kinds") == ["model.base_instructions"]:
        return [Message("system", name="base_instructions", preview="", setup=SetupChange(said))]
    producer = (
        tag_of(said) if role == "user" else role if name == "message" else text(item, "author") or "agent"
    )
    if producer == "user_shell_command" and "<command>" in said:
        message.role, message.is_command = "user", True
        message.preview = "! " + said.partition("<command>")[2].partition("</command>")[0].strip()
    else:
        # The row shows the name already.
        message.name = producer and preview(producer)
        message.preview = said.strip().removeprefix(f"<{producer}>").removesuffix(f"</{producer}>")
    return [message]


def _reasoning(_: str, item: Json) -> list[Message]:
    said = text_of(_blocks(summary)) if (summary := item.get("summary")) else ""
    if content := item.get("content"):
        said = "\n\n".join(filter(None, (said, text_of(_blocks(content)))))
    return [_piece([Block("reasoning", said)] if said else [])]


def _call(name: str, item: Json) -> list[Message]:
    if type(arguments := item.get("arguments")) is not str:
        arguments = as_text(first(item, "arguments", "input", "action", "revised_prompt")) or ""
    tool = string(item.get("name")) or CALLS[name]
    tool = _tool_name(item["namespace"], tool) if "namespace" in item else tool
    call = _piece([Block("call", arguments, tool, string(item.get("call_id")))])
    if name == "image_generation_call" and (drawn := text(item, "result")):
        return [call, Message("tool", blocks=[Block("image", drawn)], is_part=True)]
    return [call]


def _output(_: str, item: Json) -> list[Message]:
    output = item.get("output")
    content = output.get("content") if type(output) is dict else output
    blocks = _blocks((as_text(item.get("tools")) or "") if content is None else content)
    return [result_of(blocks, string(item.get("call_id")))]


def _tools(name: str, item: Json) -> list[Message]:
    """Each is named as its calls are, unless another namespace has taken that name."""
    found: dict[str, ToolSchema] = {}
    for entry in items(item, "tools"):
        space = text(entry, "name") if at(entry, "type") == "namespace" else None
        for tool in items(entry, "tools") if space else [entry]:
            for schema in tool_schemas([tool]):
                called = _tool_name(space, schema.name) or ""
                called = f"{space}.{called}" if called in found else called
                found[called] = ToolSchema(
                    called, schema.description, schema.parameters or at(tool, "format")
                )
    return [Message("system", name=name, preview="", setup=SetupChange(tools_added=list(found.values())))]


def _tool_name(space: Any, name: str | None) -> str | None:
    return f"{space.removesuffix('__')}__{name}" if type(space) is str and space.startswith("mcp__") else name


_Decode = Callable[[str, Json], list[Message]]
_ITEMS: dict[str | None, _Decode] = {
    "message": _message, "agent_message": _message, "reasoning": _reasoning, "additional_tools": _tools,
    **dict.fromkeys(CALLS, _call), **dict.fromkeys(_OUTPUTS, _output),
}  # fmt: skip

# What the program observed


def _prompt(name: str, said: str) -> list[Message]:
    """Early versions log the harness's own context as prompts too."""
    if tag_of(said) in HARNESS and said.rstrip().endswith(">"):
        return [_event(name, said)]
    return [Message("user", blocks=[Block("text", said)], preview=asked_in(said), is_sent=False)]


def _user_message(name: str, event: Json) -> list[Message]:
    (prompt,) = _prompt(name, as_text(event.get("message")) or "")
    pictures = [_part({"type": "image", "image_url": url}) for url in items(event, "images")]
    prompt.blocks = [*prompt.blocks, *pictures] if prompt.role == "user" else ()
    return [prompt]


def _completed(name: str, event: Json) -> list[Message]:
    kind = (item := fields(event, "item")).get("type")
    if kind in ("AgentMessage", "Reasoning"):
        return [Message("event", name=name, preview=kind)]
    if kind == "UserMessage":
        return _prompt(name, text_of(_blocks(item.get("content"))))
    return [operation_of(item, name)]


def _ended(name: str, event: Json) -> list[Message]:
    error = event.get("message", "") if name == "error" else event.get("error")
    failure = Failure(message=as_text(at(error, "message") or error))
    failed = Message("assistant", status="error", preview=failure.message or "", failure=failure)
    return [failed] if name == "error" else [_event(name, event.get("reason")), *[failed] * bool(error)]


def _session_meta(name: str, meta: Json) -> list[Message]:
    setup = SetupChange(text(meta, "base_instructions", "text") or text(meta, "base_instructions") or None)
    return [Message("system", name=name, preview=as_text(meta.get("id")) or "", setup=setup)]


def _turn_context(name: str, settings: Json) -> list[Message]:
    """Without the instructions that it repeats, which are records of their own."""
    setup = SetupChange(options={each: settings[each] for each in _OPTIONS if settings.get(each) is not None})
    return [Message("system", name=name, preview=text(settings, "model") or "", setup=setup)]


def _compacted(_: str, body: Json) -> list[Message]:
    """Followed by the messages of the new context, where the line has those."""
    said = as_text(body.get("message")) or ""
    kept = (_item(text(each, "type"), each)[0] for each in items(body, "replacement_history"))
    compaction = Message("compaction", blocks=[Block("text", said)], preview=said, raw=body)
    return [compaction, *(each for each in kept if each.role != "system")]


_OBSERVED: dict[str, _Decode] = {
    "user_message": _user_message, "item_completed": _completed, "session_meta": _session_meta,
    "turn_context": _turn_context, "compacted": _compacted,
    **dict.fromkeys(("task_complete", "turn_aborted", "error"), _ended),
}  # fmt: skip
