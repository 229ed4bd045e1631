"""The attribute vocabularies, and the ways in which libraries nest their spans."""

import json
from dataclasses import replace

from .script import Agent, Exchange, Message, ToolCall, schema
from .wire import Json, Span, flattened, hex_id

MODEL = "gpt-4.1-mini"


def beneath(outer: Span, name: str, attributes: Json) -> Span:
    inner = Span(outer.trace, hex_id(outer.id, 16), outer.id, name, outer.start + 2, outer.end - 2)
    return replace(inner, attributes=attributes, error=outer.error)


def counts(exchange: Exchange, *names: str | None) -> Json:
    return {name: count for name, count in zip(names, exchange.usage or (), strict=False) if name}


def chat_message(message: Message) -> Json:
    calls = [
        {"id": c.id, "function": {"name": c.name, "arguments": json.dumps(c.arguments)}}
        for c in message.calls
    ]
    fields = {
        "role": message.role,
        "content": message.text,
        "tool_calls": calls,
        "tool_call_id": message.call_id,
    }
    return {name: each for name, each in fields.items() if each}


def with_system(agent: Agent, exchange: Exchange) -> list[Message]:
    return [Message("system", agent.system), *exchange.sent]


class GenAI:
    """Conventions 1.37 and later. Agent spans repeat the usage, and each agent has its own conversation."""

    lacks: tuple[str, ...] = ()

    def __init__(self, with_content: bool = True) -> None:
        self._with_content = with_content

    def agent(self, span: Span, agent: Agent, spent: Json) -> list[Span]:
        usage = {f"gen_ai.usage.{name}": spent[name] for name in ("input_tokens", "output_tokens")}
        return [self._span(span, agent, "invoke_agent", agent.name, usage, {})]

    def call(self, span: Span, agent: Agent, exchange: Exchange) -> list[Span]:
        names = "input_tokens", "cache_read.input_tokens", "output_tokens", "reasoning.output_tokens"
        facts = {
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": MODEL,
            "gen_ai.request.temperature": 0.2,
        }
        content = {
            "gen_ai.system_instructions": [{"type": "text", "content": agent.system}],
            "gen_ai.tool.definitions": [schema(name) for name in agent.tools],
            "gen_ai.input.messages": [self._message(message) for message in exchange.sent],
        }
        if exchange.reply:
            content["gen_ai.output.messages"] = [self._message(exchange.reply)]
            facts |= counts(exchange, *(f"gen_ai.usage.{name}" for name in names)) | {
                "gen_ai.response.id": exchange.id,
                "gen_ai.response.finish_reasons": ["tool_call" if exchange.reply.calls else "stop"],
                "gen_ai.response.time_to_first_chunk": 0.25,
            }
        return [self._span(span, agent, "chat", MODEL, facts, {k: json.dumps(v) for k, v in content.items()})]

    def tool(self, span: Span, agent: Agent, call: ToolCall, result: str) -> list[Span]:
        facts = {"gen_ai.tool.name": call.name, "gen_ai.tool.call.id": call.id}
        content = {"gen_ai.tool.call.arguments": call.arguments, "gen_ai.tool.call.result": result}
        return [self._span(span, agent, "execute_tool", call.name, facts, content)]

    def _span(
        self, span: Span, agent: Agent, operation: str, subject: str, facts: Json, content: Json
    ) -> Span:
        own = {"gen_ai.agent.name": agent.name, "gen_ai.conversation.id": agent.conversation}
        attributes = (
            {"gen_ai.operation.name": operation} | own | facts | (content if self._with_content else {})
        )
        return replace(span, name=f"{operation} {subject}", attributes=attributes)

    def _message(self, message: Message) -> Json:
        if message.role == "tool":
            part = {"type": "tool_call_response", "id": message.call_id, "response": message.text}
            return {"role": "tool", "parts": [part]}
        parts: list[Json] = [
            {"type": "reasoning", "content": message.reasoning},
            {"type": "text", "content": message.text},
            {"type": "blob", "modality": "image", "mime_type": "image/png", "content": message.image},
        ]
        calls = [
            {"type": "tool_call", "id": c.id, "name": c.name, "arguments": c.arguments} for c in message.calls
        ]
        return {"role": message.role, "parts": [part for part in parts if part["content"]] + calls}


class OpenInference:
    """A framework's span wraps the client's. Neither names the agent, and tool spans have no call id."""

    lacks: tuple[str, ...] = ()

    def agent(self, span: Span, agent: Agent, spent: Json) -> list[Span]:
        attributes = {"openinference.span.kind": "AGENT", "session.id": agent.conversation}
        return [replace(span, name=agent.name, attributes=attributes)]

    def call(self, span: Span, agent: Agent, exchange: Exchange) -> list[Span]:
        prefix = "llm.token_count."
        outer = {"openinference.span.kind": "LLM", "llm.model_name": MODEL, "llm.system": "openai"}
        outer |= counts(exchange, f"{prefix}prompt", None, f"{prefix}completion")
        details = f"{prefix}prompt_details.cache_read", None, f"{prefix}completion_details.reasoning"
        inner = outer | counts(exchange, None, *details)
        inner |= flattened("llm.input_messages", [self._message(it) for it in with_system(agent, exchange)])
        inner |= flattened("llm.output_messages", [self._message(exchange.reply)] if exchange.reply else [])
        inner |= flattened("llm.tools", [{"tool.json_schema": json.dumps(schema(it))} for it in agent.tools])
        return [beneath(span, "ChatCompletion", inner), replace(span, name="generation", attributes=outer)]

    def tool(self, span: Span, agent: Agent, call: ToolCall, result: str) -> list[Span]:
        payloads = {"input.value": json.dumps(call.arguments, indent=1), "output.value": result}
        attributes = {"openinference.span.kind": "TOOL", "tool.name": call.name} | payloads
        return [replace(span, name=call.name, attributes=attributes)]

    def _message(self, message: Message) -> Json:
        fields = chat_message(message)
        fields["tool_calls"] = [{"tool_call": call} for call in fields.get("tool_calls", ())]
        if message.image:
            image = {"type": "image", "image.image.url": f"data:image/png;base64,{message.image}"}
            parts = {"type": "text", "text": fields.pop("content")}, image
            fields["contents"] = [{"message_content": part} for part in parts]
        return {"message": fields}


class Nested(GenAI):
    """Google ADK over OpenLLMetry: three spans for a call, an HTTP span, and flat messages."""

    def call(self, span: Span, agent: Agent, exchange: Exchange) -> list[Span]:
        usage = counts(exchange, "gen_ai.usage.input_tokens", None, "gen_ai.usage.output_tokens")
        outer = replace(span, name="call_llm", attributes=usage)
        middle = beneath(outer, "generate_content", {"gen_ai.operation.name": "generate_content"} | usage)
        names = (
            f"gen_ai.usage.{it}" for it in ("prompt_tokens", "cache_read_input_tokens", "completion_tokens")
        )
        facts = {"llm.request.type": "chat", "gen_ai.system": "openai", "gen_ai.request.model": MODEL}
        facts |= counts(exchange, *names, "llm.usage.reasoning_tokens")
        facts |= flattened("gen_ai.prompt", [chat_message(it) for it in with_system(agent, exchange)])
        facts |= flattened("gen_ai.completion", [chat_message(exchange.reply)] if exchange.reply else [])
        inner = beneath(middle, "openai.chat", facts)
        return [beneath(inner, "POST", {"http.method": "POST"}), inner, middle, outer]


class ClientOnly:
    """Only the model's client is traced. Messages are log records (1.28 to 1.36) or span events (before)."""

    lacks: tuple[str, ...] = ("cache_read_tokens", "reasoning_tokens", "tool_errors")

    def __init__(self, in_logs: bool) -> None:
        self._in_logs = in_logs

    def agent(self, span: Span, agent: Agent, spent: Json) -> list[Span]:
        return [replace(span, name="handle", attributes={"session.id": agent.conversation})]

    def call(self, span: Span, agent: Agent, exchange: Exchange) -> list[Span]:
        sent = [chat_message(it) for it in with_system(agent, exchange)]
        replies = [chat_message(exchange.reply)] if exchange.reply else []
        span = replace(
            span, name="chat", attributes={"gen_ai.system": "openai", "gen_ai.request.model": MODEL}
        )
        if self._in_logs:
            span.attributes["gen_ai.operation.name"] = "chat"
            span.attributes |= counts(
                exchange, "gen_ai.usage.input_tokens", None, "gen_ai.usage.output_tokens"
            )
            for it in sent:
                body = {
                    "content": it.get("content"),
                    "tool_calls": it.get("tool_calls"),
                    "id": it.get("tool_call_id"),
                }
                span.logs.append((f"gen_ai.{it['role']}.message", span.start, body))
            span.logs += [("gen_ai.choice", span.end, {"index": 0, "message": it}) for it in replies]
        else:
            span.attributes |= counts(
                exchange, "gen_ai.usage.prompt_tokens", None, "gen_ai.usage.completion_tokens"
            )
            span.events = [("gen_ai.content.prompt", span.start, {"gen_ai.prompt": json.dumps(sent)})]
            span.events += [
                ("gen_ai.content.completion", span.end, {"gen_ai.completion": json.dumps([it])})
                for it in replies
            ]
        return [span]

    def tool(self, span: Span, agent: Agent, call: ToolCall, result: str) -> list[Span]:
        return []
