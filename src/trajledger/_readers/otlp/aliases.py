"""Gives GenAI's names to what MLflow, Logfire and LiteLLM record under names of their own."""

import re
from typing import Any

from msgspec.structs import asdict

from ..._model.entities import NO_USAGE
from ..._model.json_text import as_text, parse_json
from ..core.dialects import printed, usage_of
from ..values import Json, at, fields, first, items, structured, word

_MLFLOW_KINDS = {"CHAT_MODEL": "chat", "LLM": "chat", "TOOL": "execute_tool", "AGENT": "invoke_agent"}
_OF_RESPONSE = ("id", "model", "role", "content", "stop_reason", "choices", "output")
# In JSON, or as Python prints a dict.
_COUNT = re.compile(r"""["'](\w+_tokens)["']: ?(\d+)""")


def with_aliases(attributes: Json) -> Json:
    if "mlflow.spanType" in attributes and "gen_ai.operation.name" not in attributes:
        found = _mlflow(attributes)
    elif "logfire.msg_template" in attributes and "gen_ai.input.messages" not in attributes:
        found = _logfire({name: value for name, value in attributes.items() if value != "null"})
    elif "metadata.usage_object" in attributes and "gen_ai.request.model" in attributes:
        found = _counts(attributes["metadata.usage_object"])
    else:
        return attributes
    return _named(found, attributes)


def raw_request(attributes: Json) -> Json:
    """LiteLLM's has the fields of the provider's request and response, each as Python prints it."""
    given = {key.split(".", 2)[-1]: printed(it) for key, it in attributes.items() if key.startswith("llm.")}
    if not first(given, "messages", "contents", "output"):
        return attributes
    found = _exchange(given, {name: given[name] for name in _OF_RESPONSE if name in given})
    if "contents" in given:
        candidate = fields(next(iter(items(given, "candidates")), None))
        parts = items(candidate, "content", "parts")
        reply = [{"function_call": at(it, "functionCall")} if at(it, "functionCall") else it for it in parts]
        found = {
            "system_instructions": at(given, "system_instruction", "parts"),
            "tool.definitions": given.get("tools"),
            "input.messages": given["contents"],
            "output.messages": {"parts": reply} if reply else None,
            "response.id": word(given, "responseId"),
            "response.model": word(given, "modelVersion"),
        }
    used = fields(first(given, "usage", "usageMetadata"))
    terms = {f"{name}.{inner}": count for name in used for inner, count in fields(used, name).items()}
    found |= {f"usage.{name}": it for name, it in (used | terms | asdict(usage_of(used) or NO_USAGE)).items()}
    provider = next(key.split(".")[1] for key in attributes if key.startswith("llm."))
    return _named(found | {"system": provider, "openai.response.service_tier": given.get("service_tier")}, {})


def _named(found: Json, attributes: Json) -> Json:
    return {f"gen_ai.{name}": value for name, value in found.items() if value is not None} | attributes


def _mlflow(attributes: Json) -> Json:
    """Each value is JSON text."""
    names = "spanType", "spanInputs", "spanOutputs", "llm.model", "llm.provider", "chat.tokenUsage"
    given = (attributes.get(f"mlflow.{name}") for name in names)
    kind, sent, got, model, provider, usage = (parse_json(it) if type(it) is str else it for it in given)
    if (operation := _MLFLOW_KINDS.get(str(kind))) != "chat":
        return _run(operation, sent, got) if operation else {}
    found = _exchange(fields(sent), fields(got)) | _counts(fields(got, "usage")) | _counts(usage)
    return found | {"operation.name": operation, "request.model": model, "provider.name": provider}


def _logfire(attributes: Json) -> Json:
    """Its spans for the OpenAI Agents SDK."""
    sent, got = first(attributes, "raw_input", "input"), attributes.get("output")
    if attributes.get("logfire.msg_template") == "Function: {name}":
        return _run("execute_tool", sent, got) | {"tool.name": attributes.get("name")}
    if sent is None or "gen_ai.request.model" not in attributes:
        return {}
    # A streamed chat completion is listed as a whole response.
    streamed = next((it for it in items(structured(got)) if items(it, "output")), None)
    response = fields(structured(attributes.get("response"))) or {"output": at(streamed, "output") or got}
    return _exchange(response | attributes | {"input": structured(sent)}, response)


def _run(operation: str, arguments: Any, result: Any) -> Json:
    return {"operation.name": operation, "tool.call.arguments": arguments, "tool.call.result": result}


def _exchange(request: Json, response: Json) -> Json:
    """Of a request and a response as OpenAI's or Anthropic's API has them."""
    reply = response if "content" in response else first(response, "choices", "output")
    return {
        "system_instructions": first(request, "system", "instructions"),
        "tool.definitions": request.get("tools"),
        "input.messages": _messages(first(request, "messages", "input")),
        "output.messages": _messages(reply),
        "response.id": word(response, "id"),
        "response.model": word(response, "model"),
        "response.finish_reasons": word(response, "stop_reason"),
    }


def _messages(listed: Any) -> Any:
    """The Responses API lists reasoning, calls and results beside the messages."""
    if type(listed) is not list:
        return listed
    return [
        {"role": "assistant", "parts": [it]} if "type" in fields(it) and "role" not in it else it
        for it in listed
    ]


def _counts(usage: Any) -> Json:
    return {f"usage.{name}": count for name, count in _COUNT.findall(as_text(usage) or "")}
