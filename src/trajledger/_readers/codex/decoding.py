"""What one line of a rollout means, in any generation."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from ..._model.json_text import UnreadableJson, as_text, decode, parse_json
from ..._model.payload import Image, ToolSchema
from ..._model.text import preview
from ..core.dialects import block_of, blocks_of, failure_in, tool_schemas
from ..core.harnesses import inside, task_in
from ..core.messages import Block, Message, Response, SetupChange, count_images, text_of
from ..values import Json, at, count, fields, first, items, string, structured, text
from ..work.outputs import printed_in, without_tags
from .outcomes import answers_in, operation_of, result_of

CALLS = {
    "function_call": None, "custom_tool_call": None, "tool_search_call": "tool_search",
    "local_shell_call": "local_shell", "web_search_call": "web_search",
    "image_generation_call": "image_generation",
}  # fmt: skip
MESSAGES = ("message", "agent_message")
OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
ASKS_ASYNC = "request_user_input_async"
USAGES = ("token_count", "token_usage_record")
# What Codex itself sends in the user's name. A person's own text may open with any other tag.
HARNESS = (
    "environment_context", "user_instructions", "subagent_notification", "AGENTS.md", "turn_aborted",
    "skill", "user_action", "hook_prompt", "recommended_plugins", "heartbeat",
)  # fmt: skip
# Codex puts these around each picture of a prompt.
IMAGE_TAGS = re.compile(r"^(?:<image(?: [^\n]*)?>|</image>)$\n?", re.MULTILINE)

ITEM = "response_item"
_ITEMS = (*MESSAGES, *CALLS, *OUTPUTS, "reasoning", "additional_tools")
_ENVELOPES = (ITEM, "event_msg")
_TAG = re.compile(
    r'\s*(?:<([a-z][a-z_ ]{2,40})>|# (AGENTS\.md) instructions|<codex_internal_context source="(\w+)">)'
)
_GOAL = re.compile(r'\s*<codex_internal_context source="user_goal">\s*User set the goal: (".*")')
_ANSWERS = "send_user_message_question_reply"
_OPTIONS = (
    "model", "effort", "summary", "personality", "service_tier", "approval_policy", "sandbox_policy", "cwd",
)  # fmt: skip
# Events whose words come again as items.
ECHOES = ("AgentMessage", "Reasoning")
_RENAMED = {"turn_started": "task_started", "turn_complete": "task_complete"}
# Which response a line belongs to, and its usage, only the lines around it tell.
_RESPONSE = Response()


class Line(Struct, gc=False):
    """With the types that nearly all lines have."""

    type: Annotated[str, Meta(min_length=1)]
    payload: Json
    timestamp: Any = None
    ordinal: Annotated[int, Meta(ge=0, lt=2**40)] | None = None
    # The type of an item or an event, and of any other line its own. A line of no known shape has none, and
    # its payload holds the "type" and the "value" that it gave.
    name: Any = None


_LINE, _OBJECT = msgspec.json.Decoder(Line), msgspec.json.Decoder(Json)


def read_line(data: bytes) -> Line:
    """Raises `UnreadableJson`."""
    try:
        line = _LINE.decode(data)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        if type((line := _mended(data)).payload) is not dict:
            return _shapeless(line, string(line.type))
    name = line.payload.get("type") if line.type in _ENVELOPES else line.type
    if type(name) is not str:
        return _shapeless(line, None)
    line.name = _RENAMED.get(name, name)
    return line


def _shapeless(line: Line, name: str | None) -> Line:
    return replace(line, name=None, payload={"type": name, "value": line.payload})


def _mended(data: bytes) -> Line:
    try:
        given = decode(data, _OBJECT)
    except msgspec.ValidationError:
        given = {}
    kind: Any = given.get("type") or given.get("record_type")
    body: Any = given.get("payload")
    if given and body is None and given.get("timestamp") is None and kind not in _ENVELOPES:
        # The oldest rollouts have no envelopes.
        kind, body = ITEM if kind in _ITEMS else kind, given
    return Line(kind, body, given.get("timestamp"), number_in(given.get("ordinal")))


def number_in(value: Any) -> int | None:
    """A count, also where it is written as text."""
    return None if value is None else count(parse_json(value) if type(value) is str else value)


def line_or_none(data: bytes) -> Line | None:
    try:
        return read_line(data)
    except UnreadableJson:
        return None


def messages_of(line: Line) -> list[Message]:
    """Without times, which are the parser's to give. A prompt's event is a "user" that is not sent."""
    name, body = line.name, line.payload
    if name is None:
        return [_event(body["type"], body["value"])]
    if line.type == ITEM:
        return _item(name, body)
    if name in USAGES:
        return [Message("event", name=name, response=_RESPONSE)]
    if name in _OBSERVED:
        return _OBSERVED[name](name, body)
    return [operation_of(body, name)] if name.endswith(("_end", "_activity")) else [_event(name, body)]


def tag_of(text: str) -> str | None:
    match = _TAG.match(text)
    return match and match[match.lastindex or 0]


def asked_in(text: str) -> str:
    """A prompt without what an editor or the app put around it."""
    if goal := _GOAL.match(text):
        return string(parse_json(goal[1])) or goal[1]
    return "\n".join(answer for _, _, answer in late_answers(text)) or task_in(text)


def late_answers(prompt: str) -> Iterator[tuple[str | None, int, str]]:
    """To questions that the agent did not wait on. Each has its call's id, and the number of its question."""
    given = parse_json(inside(prompt, _ANSWERS)) if tag_of(prompt) == _ANSWERS else []
    for each in items(given) or [given]:
        match structured(at(each, "questionItemId")), text(each, "answer"):
            case [_, str(call_id), number], str(answer):
                yield call_id, count(number) or 0, answer
            case _, str(answer):
                yield None, 0, answer


def sets_goal(item: Message) -> bool:
    """No event repeats what a person gave `/goal`."""
    return item.name == "user_goal" and _GOAL.match(typed_text(item)) is not None


def typed_text(message: Message) -> str:
    text = text_of(blocks := message.blocks)
    return IMAGE_TAGS.sub("", text) if len(blocks) > 1 and count_images(blocks) else text


def is_unmarked(item: Message) -> bool:
    """Whether a message in the user's name bears no sign of the harness."""
    is_user = item.role == "context" and item.name is None and at(item.raw, "role") == "user"
    return is_user and not typed_text(item).lstrip().startswith(("<", "Warning: "))


def _event(name: str | None, shown: Any) -> Message:
    return Message("event", name=name and preview(name), preview=as_text(shown) or "")


def text_in(content: Any) -> str:
    """Most contents are one text."""
    is_one = type(content) is list and len(content) == 1 and type(content[0]) is dict
    return said if is_one and type(said := content[0].get("text")) is str else text_of(_blocks(content))


def _blocks(content: Any) -> list[Block]:
    return list(map(_part, content)) if type(content) is list else blocks_of(content)


def _part(part: Any) -> Block:
    if type(part) is dict and type(said := part.get("text")) is str:
        return Block("text", said)
    block = block_of(part)
    if block.type == "image" and not block.text:
        block.image = Image(preview(text(part, "image_url") or "image"))
    return block if block.type in ("text", "image") else Block("other", name=block.name, value=part)


# What the model received or produced


def _item(name: str, item: Any) -> list[Message]:
    """One of an unknown type is an event, with a block if the model was given it."""
    if name in OUTPUTS:
        result = result_in(item)
        if not (answers := answers_in(text_of(result.blocks))):
            return [result]
        words = [Block("text", "\n".join(answers))]
        return [result, Message("user", blocks=words, starts_turn=False, is_sent=False, is_part=True)]
    if name == "additional_tools":
        return [Message("system", name=name, preview="", setup=_tools(item), raw=item)]
    if name in MESSAGES and item.get("role") != "assistant":
        return [input_in(name, item)]
    if name in MESSAGES:
        blocks = _blocks(item.get("content"))
    elif name == "reasoning":
        blocks = [Block("reasoning", said)] if (said := reasoning_in(item)) else []
    elif name in CALLS:
        blocks = [call_in(name, item)]
    else:
        given = [Block("other", name=name, value=item)] * (name != "ghost_snapshot")
        return [replace(_event(name, item), blocks=given, raw=item)]
    piece = Message("assistant", blocks=blocks, response=_RESPONSE, is_part=True, raw=item)
    drawn = drawn_by(name, item)
    return [piece, Message("tool", blocks=[Block("image", drawn)], is_part=True)] if drawn else [piece]


def input_in(name: str, item: Json) -> Message:
    role = item.get("role")
    message = Message("context", None, None, _blocks(item.get("content")), starts_turn=False, raw=item)
    said, kinds = typed_text(message), item.get("internal_chat_message_metadata_passthrough")
    if kinds and at(kinds, "content_item_kinds") == ["model.base_instructions"]:
        return Message("system", name="base_instructions", preview="", setup=SetupChange(said), raw=item)
    if role == "user":
        producer = tag_of(said)
    else:
        producer = string(role) if name == "message" else text(item, "author") or "agent"
    if producer == "user_shell_command" and "<command>" in said:
        message.role, message.is_command = "user", True
        message.preview = "! " + said.partition("<command>")[2].partition("</command>")[0].strip()
    elif producer is None:
        message.preview = said.strip()
    else:
        if producer == "subagent_notification":
            said = printed_in(inside(said, producer).strip(), "")
        message.name = preview(producer)
        message.preview = task_in(said) if name == "agent_message" else without_tags(said, producer)
    return message


def reasoning_in(item: Json) -> str:
    said = text_in(summary) if (summary := item.get("summary")) else ""
    return "\n\n".join(filter(None, (said, text_in(item["content"])))) if item.get("content") else said


def call_in(name: str, item: Json) -> Block:
    arguments, tool, call_id = item.get("arguments"), item.get("name"), item.get("call_id")
    if type(arguments) is not str:
        arguments = as_text(first(item, "arguments", "input", "action", "revised_prompt")) or ""
    tool = tool if tool and type(tool) is str else CALLS[name]
    tool = _tool_name(item["namespace"], tool) if "namespace" in item else tool
    return Block("call", arguments, tool, call_id if type(call_id) is str else None)


def drawn_by(name: str, item: Json) -> str | None:
    return text(item, "result") if name == "image_generation_call" else None


def result_in(item: Json) -> Message:
    if type(output := item.get("output")) is str:
        return result_of([Block("text", output)], item)
    content = output.get("content") if type(output) is dict else output
    return result_of(_blocks((as_text(item.get("tools")) or "") if content is None else content), item)


def _tools(item: Json) -> SetupChange:
    """Each is named as its calls are, unless another namespace has taken that name."""
    found: dict[str, ToolSchema] = {}
    for entry in items(item, "tools"):
        space = text(entry, "name") if at(entry, "type") == "namespace" else None
        for tool in items(entry, "tools") if space else [entry]:
            for schema in tool_schemas([tool]):
                called = _tool_name(space, schema.name) or ""
                called = f"{space}.{called}" if called in found else called
                parameters = schema.parameters or at(tool, "format")
                found[called] = ToolSchema(called, schema.description, parameters)
    return SetupChange(tools_added=list(found.values()))


def _tool_name(space: Any, name: str | None) -> str | None:
    return f"{space.removesuffix('__')}__{name}" if type(space) is str and space.startswith("mcp__") else name


# What the program observed


def _prompt(name: str, said: str) -> list[Message]:
    """Early versions log the harness's own context as prompts too."""
    if said.rstrip().endswith(">") and tag_of(said) in HARNESS:
        return [_event(name, said)]
    blocks, is_answer = [Block("text", said)], tag_of(said) == _ANSWERS
    return [Message("user", blocks=blocks, preview=asked_in(said), is_sent=False, is_part=is_answer)]


def _user_message(name: str, event: Json) -> list[Message]:
    (prompt,) = _prompt(name, as_text(event.get("message")) or "")
    pictures = [_part({"type": "image", "image_url": url}) for url in items(event, "images")]
    prompt.blocks = [*prompt.blocks, *pictures] if prompt.role == "user" else ()
    return [prompt]


def _completed(name: str, event: Json) -> list[Message]:
    if (kind := (item := fields(event, "item")).get("type")) == "UserMessage":
        return _prompt(name, text_in(item.get("content")))
    return [Message("event", name=name, preview=kind) if kind in ECHOES else operation_of(item, name)]


def _ended(name: str, event: Json) -> list[Message]:
    error = event.get("error")
    return [_event(name, event.get("reason")), *([failure_of(error)] if error else ())]


def failure_of(error: Any) -> Message:
    failure = failure_in(as_text(at(error, "message") or error) or "")
    return Message("assistant", status="error", preview=failure.message or "", failure=failure)


def _session_meta(name: str, meta: Json) -> list[Message]:
    setup = SetupChange(text(meta, "base_instructions", "text") or text(meta, "base_instructions") or None)
    return [Message("system", name=name, preview=as_text(meta.get("id")) or "", setup=setup)]


def options_in(settings: Json) -> Json:
    """Without the instructions that they repeat, which are records of their own."""
    given = filter(settings.__contains__, _OPTIONS)
    return {each: settings[each] for each in given if settings[each] is not None}


def _turn_context(name: str, settings: Json) -> list[Message]:
    setup = SetupChange(options=options_in(settings))
    return [Message("system", name=name, preview=text(settings, "model") or "", setup=setup)]


def _compacted(_: str, body: Json) -> list[Message]:
    """Followed by the messages of the new context, where the line has those."""
    said = as_text(body.get("message")) or ""
    kept = (_item(text(each, "type") or "", each)[0] for each in items(body, "replacement_history"))
    compaction = Message("compaction", blocks=[Block("text", said)], preview=said, raw=body)
    return [compaction, *(each for each in kept if each.role != "system")]


_OBSERVED: dict[str, Callable[[str, Json], list[Message]]] = {
    "user_message": _user_message, "item_completed": _completed, "session_meta": _session_meta,
    "turn_context": _turn_context, "compacted": _compacted, "task_complete": _ended, "turn_aborted": _ended,
    "error": lambda _, event: [failure_of(event.get("message", ""))],
}  # fmt: skip
