"""The text in messages and calls."""

import re
from typing import Any

from ..._model.json_text import as_text
from .shapes import Call, Completed, Content, Mail, Message, Output, Prompt, Reasoning, Wrapped

_INJECTED = re.compile(r"\s*(?:<([a-z][a-z_ ]{2,40})>|# (AGENTS\.md) instructions)")
_INJECTED_IN_BARE = ("environment_context", "user_instructions", "subagent_notification", "AGENTS.md")
# Codex puts these around each picture of a prompt.
_IMAGE_TAG = re.compile(r"<image(?: [^\n]*)?>|</image>")


def text_of(content: Content) -> str:
    if not isinstance(content, list):
        return content or ""
    return "\n".join([part.text for part in content if isinstance(part.text, str)])


def typed_text(content: Content) -> str:
    """A message's text without the tags around its pictures."""
    if isinstance(content, list) and image_count(content):
        content = [part for part in content if not _IMAGE_TAG.fullmatch(str(part.text))]
    return text_of(content)


def image_count(content: Content) -> int:
    return [part.type for part in content].count("input_image") if isinstance(content, list) else 0


def reasoning_of(item: Reasoning) -> str:
    return "\n\n".join(filter(None, (text_of(item.summary), text_of(item.content))))


def injected_name(text: str) -> str | None:
    """What a text that Codex wrote calls itself."""
    match = _INJECTED.match(text)
    return match and (match[1] or match[2])


def producer_of(item: Message | Mail) -> str | None:
    if isinstance(item, Mail):
        return item.author or "agent"
    return injected_name(text_of(item.content)) if item.role == "user" else item.role


def prompt_in(payload: Any, is_bare: bool = False) -> str | None:
    """What a person typed, if the payload says that one did."""
    if isinstance(payload, Prompt):
        return payload.message or ""
    if isinstance(payload, Completed) and payload.item.type == "UserMessage":
        return loose_text(payload.item.content)
    if is_bare and isinstance(payload, Message) and payload.role == "user":
        text = typed_text(payload.content)
        return None if injected_name(text) in _INJECTED_IN_BARE else text
    return None


def loose_text(content: Any) -> str:
    parts = content if isinstance(content, list) else ()
    texts = (part.get("text") for part in parts if isinstance(part, dict))
    return "\n".join(text for text in texts if isinstance(text, str))


def text_or_empty(value: Any) -> str:
    return as_text(value) or ""


def name_of(call: Call) -> str | None:
    space = call.namespace
    return f"{space.removesuffix('__')}__{call.name}" if space and space.startswith("mcp__") else call.name


def arguments_of(call: Call) -> str:
    given = call.arguments if call.arguments is not None else call.input
    return text_or_empty(given if given is not None else call.action or call.revised_prompt)


def content_of(output: Output) -> Content:
    content = output.output.content if isinstance(output.output, Wrapped) else output.output
    return text_or_empty(output.tools) if content is None else content
