"""Finds what a span says of messages, tools and options, in whichever vocabulary it uses."""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise, takewhile
from typing import Any, Self

from ..._model.json_text import as_text, json_text
from ..._model.model_input import Role
from ..._model.payload import ToolSchema
from ..core.dialects import tool_schemas
from ..core.messages import text_of
from ..values import Json, at, fields, first, items, structured, word
from .aliases import raw_request, with_aliases
from .messages import Cut, Message, bedrock_blocks, blocks_in, messages_in, result_blocks, split
from .wire import Event, WireSpan, event_of, integer

RAW_REQUEST = "raw_gen_ai_request"
_REDACTED = "__REDACTED__"
_DETAILS = "gen_ai.client.inference.operation.details"
_PAYLOAD_EVENTS = (_DETAILS, "gen_ai.content.prompt", "gen_ai.content.completion")
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_VERCEL_REPLY = {
    "content": ("ai.response.text", "ai.response.object"),
    "reasoning_content": ("ai.response.reasoning",),
    "tool_calls": ("ai.response.toolCalls",),
}
_STOP_REASONS = (
    "gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason",
    "anthropic.message.stop_reason",
)  # fmt: skip
_ADK = "gcp.vertex.agent."
_ARGUMENTS = (
    "gen_ai.tool.call.arguments", "tool_arguments", f"{_ADK}tool_call_args", "input.value",
    "traceloop.entity.input", "ai.toolCall.args",
)  # fmt: skip
_RESULTS = (
    "gen_ai.tool.call.result", "tool_response", f"{_ADK}tool_response", "output.value",
    "traceloop.entity.output", "ai.toolCall.result",
)  # fmt: skip
# A key that marks LangChain's or smolagents' wrapper of a tool's arguments, and the key that holds them.
_WRAPPERS = {"input_str": "inputs", "sanitize_inputs_outputs": "kwargs"}
_SETUP_KEYS = (
    "gen_ai.system_instructions", "gen_ai.tool.definitions", "ai.prompt.tools", "llm.tools.",
    "llm.request.functions.", f"{_ADK}llm_request",
)  # fmt: skip
_BEDROCK = frozenset(("text", "json", "image", "toolUse", "toolResult", "reasoningContent"))
# Deeper than any flat key of the conventions.
_MOST_SEGMENTS = 12


class Content:
    """None stands for what was not recorded."""

    inputs: list[Message] | None = None
    outputs: list[Message] | None = None
    _is_in_texts = False

    def __init__(self, span: WireSpan, logs: list[Event]) -> None:
        self.attributes, self._dropped = with_aliases(span.plain()), span.dropped_attributes_count
        self._name = span.name
        self.events = [*map(event_of, span.events or ()), *(sorted(logs, key=_time_of) if logs else ())]
        for event in self.events:
            if event.name in _PAYLOAD_EVENTS:
                self.attributes = fields(event.body) | event.attributes | self.attributes
        # The system messages that the input opens with.
        self._leading: list[Message] = []

    def with_messages(self, read: Callable[[Any, Role], list[Message]] = messages_in) -> Self:
        """For the span of a model call."""
        if self._name == RAW_REQUEST:
            self.attributes = raw_request(self.attributes)
        if (sent := self._sent()) is not None:
            self.inputs = messages = read(sent, "user")
            if messages and messages[0].role == "system":
                self._leading = list(takewhile(lambda message: message.role == "system", messages))
                self.inputs = messages[len(self._leading) :]
        if (replies := self._replies()) is not None:
            self.outputs = read(replies, "assistant")
        return self

    def message_numbers(self) -> tuple[int, ...]:
        """For each piece of an input that events hold as JSON text, which message it is of."""
        if not self._is_in_texts:
            return ()
        inputs = self.inputs or []
        starts = (b.raw is not a.raw or b.role == "user" for a, b in pairwise(inputs))
        numbered = zip(accumulate(starts, initial=0), inputs, strict=False)
        return tuple(number for number, message in numbered for _ in message.pieces)

    def setup_source(self) -> Hashable:
        """All that `system` and `tools` are made of."""
        names = _setup_keys(tuple(self.attributes))
        return names, json_text(list(map(self.attributes.get, names))), *self._leading

    @cached_property
    def system(self) -> str | None:
        given = first(self.attributes, "gen_ai.system_instructions")
        given = self._adk_config.get("system_instruction") if given is None else given
        parts = structured(given)
        texts = [as_text(it.value) or it.text for it in blocks_in(parts) if it.type not in ("image", "call")]
        texts += [text_of(message.blocks) for message in self._leading]
        return "\n".join(filter(None, texts)) or None

    @cached_property
    def cuts(self) -> list[list[Cut]]:
        """Of the input, and of the reply."""
        return [[cut for it in side or () for cut in split(it)] for side in (self.inputs, self.outputs)]

    def stop_reason(self) -> str | None:
        reasons = structured(first(self.attributes, *_STOP_REASONS))
        reason = reasons[0] if reasons and type(reasons) is list else reasons
        if reason and type(reason) is str:
            return reason
        return next(filter(None, (word(fields(it.raw), "finish_reason") for it in self.outputs or ())), None)

    @cached_property
    def tools(self) -> list[ToolSchema] | None:
        found = structured(first(self.attributes, "gen_ai.tool.definitions", "ai.prompt.tools"))
        if not isinstance(found, list):
            found = (
                [at(it, "tool", "json_schema") for it in self._flat("llm.tools.")]
                or self._flat("llm.request.functions.")
                or [it for it in items(self._adk_config, "tools") if items(it, "function_declarations")]
                or None
            )
        return None if found is None else tool_schemas(found)

    @property
    def options(self) -> Json | None:
        prefix = "gen_ai.request."
        own = {k.removeprefix(prefix): v for k, v in self.attributes.items() if k.startswith(prefix)}
        return fields(structured(self.attributes.get("llm.invocation_parameters"))) | own or None

    def missing(self) -> list[str]:
        """What the input lacks, in words."""
        if self.inputs is None:
            return ["the messages, which the trace does not record"]
        causes = []
        if self.inputs and self.inputs[0].unparsed:
            causes.append("the end of the messages, which an attribute limit cut")
        if self._dropped is not None and integer(self._dropped) != 0:
            causes.append("attributes that the exporter dropped")
        if _REDACTED in self.attributes.values() and any(
            value == _REDACTED and key.startswith("llm.input") for key, value in self.attributes.items()
        ):
            causes.append("values that the instrumentation hid")
        return causes

    @property
    def arguments(self) -> str | None:
        found = first(self.attributes, *_ARGUMENTS)
        given = as_text(self._in_event("gen_ai.tool.message", "content") if found is None else found)
        for mark, name in _WRAPPERS.items():
            if given and mark in given and mark in (wrapper := fields(structured(given))):
                return as_text(wrapper.get(name)) if wrapper.get(name) else given
        return given

    @property
    def result(self) -> Message | None:
        if (found := first(self.attributes, *_RESULTS)) is None:
            found = self._in_event("gen_ai.choice", "message")
            return None if found is None else Message("tool", bedrock_blocks(_listed_in(found)), found)
        # OpenInference has the whole part in which Google ADK answers a call.
        part = fields(structured(found)) if f"{_ADK}event_id" in self.attributes else {}
        if "response" in part and part.get("name") == self.attributes.get("tool.name", ""):
            return Message("tool", result_blocks(part["response"]), found)
        # LangChain's tools return a whole message, also for a failure that they handle.
        whole = structured(found) if type(found) is str and '"tool_call_id"' in found else None
        said = fields(whole, "data") or fields(whole, "output", "kwargs") or fields(whole)
        if said.get("type") != "tool":
            return Message("tool", result_blocks(found), found)
        blocks, failed = result_blocks(said.get("content")), said.get("status") == "error"
        return Message("tool", blocks, found, word(said, "tool_call_id"), failed=failed)

    @property
    def schema(self) -> ToolSchema:
        """What a tool's span says of the tool."""
        description = word(self.attributes, "gen_ai.tool.description", "tool.description")
        return ToolSchema("", description, structured(self.attributes.get("tool.parameters")))

    def _sent(self) -> Any:
        found = first(self.attributes, "gen_ai.input.messages", "gen_ai.prompt", "ai.prompt.messages")
        if found is not None:
            return found
        return (
            [_unwrapped(it) for it in self._flat("llm.input_messages.") or self._flat("gen_ai.prompt.")]
            or [self._sent_in(event) for event in self.events if event.name in _MESSAGE_EVENTS]
            or self._adk("llm_request").get("contents")
            or self._raw("input.value", "messages")
        )

    def _sent_in(self, event: Event) -> Json:
        message = {"role": _MESSAGE_EVENTS[event.name or ""]} | _message_in(event)
        if type(event.attributes.get("content")) is str and type(message.get("content")) is list:
            self._is_in_texts = True
        return message

    def _replies(self) -> Any:
        found = first(self.attributes, "gen_ai.output.messages", "gen_ai.completion")
        if found is not None:
            # LiteLLM lists a reply's calls apart, and leaves them there when it uses the span again.
            is_apart = "gen_ai.completion.0.function_call.name" in self.attributes
            if is_apart and self.stop_reason() != "stop" and '"tool_call"' not in str(found):
                return [*items(structured(found)), *self._flat("gen_ai.completion.")]
            return found
        vercel = {name: first(self.attributes, *keys) for name, keys in _VERCEL_REPLY.items()}
        return (
            [_unwrapped(it) for it in self._flat("llm.output_messages.") or self._flat("gen_ai.completion.")]
            or [_choice(_message_in(event)) for event in self.events if event.name == "gen_ai.choice"]
            or self._adk("llm_response").get("content")
            or (vercel if any(vercel.values()) else self._raw("output.value", "choices"))
        )

    def _in_event(self, name: str, field: str) -> Any:
        return next((it.attributes.get(field) for it in self.events if it.name == name), None)

    @cached_property
    def _adk_config(self) -> Json:
        return fields(self._adk("llm_request"), "config")

    def _adk(self, name: str) -> Json:
        return fields(structured(self.attributes.get(_ADK + name)))

    def _raw(self, name: str, field: str) -> Any:
        """OpenInference's copy of the provider's payload, for a span that lists no messages."""
        found = structured(self.attributes.get(name))
        return found.get(field) if isinstance(found, dict) else None if found == _REDACTED else found

    def _flat(self, prefix: str) -> list[Json]:
        """The list that keys such as `prefix.0.role` spell."""
        tree: Json = {}
        for key, value in self.attributes.items():
            if key.startswith(prefix):
                *path, last = key[len(prefix) :].split(".", _MOST_SEGMENTS)
                node = tree
                for name in path:
                    if not isinstance(node.get(name), dict):
                        node[name] = {}
                    node = node[name]
                node[last] = value
        numbered = {name: node for name, node in tree.items() if name.isdecimal()}
        return [it for it in _listed(numbered) if isinstance(it, dict)]


@lru_cache(maxsize=16)
def _setup_keys(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in names if name.startswith(_SETUP_KEYS))


def _time_of(event: Event) -> int:
    return event.time if type(event.time) is int else 0


def _listed(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(map(str.isdecimal, node)):
        return [_listed(node[index]) for index in sorted(node, key=lambda index: (len(index), index))]
    return {name: _listed(value) for name, value in node.items()}


def _unwrapped(entry: Json) -> Json:
    """OpenInference wraps each message and each of its contents."""
    message = fields(entry, "message") or entry
    parts = [it | fields(it, "message_content") for it in items(message, "contents") if isinstance(it, dict)]
    parts = [it for it in parts if it.get("type") != "tool_use" or "tool_calls" not in message]
    if "content" in message and parts and all(it.get("type") != "text" for it in parts):
        parts.append({"type": "text", "text": message["content"]})
    return message | {"contents": parts or None} if "contents" in message else message


def _message_in(event: Event) -> Json:
    """A log record has its message in the body, and a span's event in the attributes."""
    if event.body:
        return fields(event.body) or {"content": event.body}
    return {name: _listed_in(value) for name, value in event.attributes.items()}


def _listed_in(value: Any) -> Any:
    """Strands writes Bedrock's blocks as JSON text."""
    parts = items(structured(value))
    return parts if any(not _BEDROCK.isdisjoint(part) for part in parts if len(fields(part)) == 1) else value


def _choice(choice: Json) -> Json:
    message = choice.get("message")
    return choice | {"content": message} if isinstance(message, str | list) else choice
