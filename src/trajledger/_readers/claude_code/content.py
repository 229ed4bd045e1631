"""Turns the log's messages, attachments and usage into the model's terms."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from ..._model.entities import NO_USAGE, Charge, Usage
from ..._model.json_text import UnreadableJson, decode, json_text, parse_json
from ..._model.text import preview
from ..values import string
from .entries import Block, Entry, Progress, Tokens, object_of

INTERRUPTED = "interrupted"
CAVEAT = "local-command-caveat"
COMMAND_OUTPUTS = frozenset(("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr"))

_HARNESS_TEXT = re.compile(
    r"\s*(?:<(local-command-(?:stdout|stderr|caveat)|bash-std(?:out|err)|task-notification|teammate-message)"
    r"[ >]|\[Request interrupted by user)"
)
_WRAPPER = re.compile(r"\s*<(ide_\w+|system-reminder)>.*?</\1>", re.DOTALL)
_COMMAND = re.compile(r"\s*<(?:command-name|command-message|bash-input)>")
_ATTACHMENT_TEXTS = ("prompt", "content", "text", "addedBlocks", "addedLines", "snippet", "stdout")
_ENVELOPE = frozenset((
    "parentUuid", "isSidechain", "userType", "cwd", "sessionId", "version", "gitBranch", "slug", "entrypoint",
    "agentId", "type", "subtype", "uuid", "timestamp", "isMeta",
))  # fmt: skip
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_FIELD_BYTES = 1024
_PROGRESS = msgspec.json.Decoder(Progress)


def blocks_in(content: str | list[Block] | dict[str, Any] | None) -> list[Block]:
    if isinstance(content, list):
        return content
    return (
        []
        if content is None
        else [Block("text", content if isinstance(content, str) else json_text(content))]
    )


def blocks_of(entry: Entry) -> list[Block]:
    return blocks_in(entry.message.content if entry.message else None)


def text_of(blocks: list[Block]) -> str:
    return "\n".join([block.text for block in blocks if block.type == "text" and block.text])


def reasoning_of(blocks: list[Block]) -> str:
    return "\n".join([block.thinking for block in blocks if block.thinking])


def kinds_of(blocks: list[Block]) -> str:
    """What stands for a message without text."""
    return ", ".join(block.type for block in blocks if block.type and block.type != "text")


def count_images(blocks: list[Block]) -> int:
    return sum(block.type == "image" for block in blocks)


def arguments_of(block: Block) -> str:
    """The same text, however the file spaces and escapes it."""
    text = msgspec.json.format(block.input, indent=-1).decode(errors="replace") if block.input else ""
    if "\\u" in text and (value := parse_json(text)) is not text:
        return json_text(value)
    return text


def producer_of(entry: Entry, text: str) -> str | None:
    """What wrote a `user` line that is no tool result. None for a human, or a parent's task."""
    if entry.is_compact_summary:
        return "summary"
    if not entry.is_meta and isinstance(entry.origin, dict) and entry.origin.get("kind") == "human":
        return None
    if harness := _HARNESS_TEXT.match(text):
        return harness[1] or INTERRUPTED
    return "harness" if entry.is_meta else None


def is_command(text: str) -> bool:
    """A slash command or a shell escape, neither of which need lead to a request."""
    return bool(_COMMAND.match(text))


def is_compact_command(text: str) -> bool:
    return is_command(text) and _inside(text, "command-name") == "/compact"


def as_typed(text: str) -> str:
    """A prompt without the tags that the harness puts around and before it."""
    at = 0
    while wrapper := _WRAPPER.match(text, at):
        at = wrapper.end()
    if not is_command(typed := text[at:]):
        return typed if typed.strip() else text
    shell = _inside(typed, "bash-input")
    return (
        f"! {shell}" if shell else f"{_inside(typed, 'command-name')} {_inside(typed, 'command-args')}"
    ).strip() or typed


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def attachment_content(attachment: dict[str, Any]) -> str | list[Any]:
    """Its text, its picture, or the blocks of a queued prompt. Failing those, its fields as JSON."""
    for name in _ATTACHMENT_TEXTS:
        match attachment.get(name):
            case str(text) | {"file": {"content": str(text)}} if text:
                return text
            case {"type": "image", "file": {"base64": str(data)} as file}:
                return [{"type": "image", "source": {"media_type": file.get("type"), "data": data}}]
            case [str(), *_] as texts:
                return "\n".join(text for text in texts if isinstance(text, str))
            case [_, *_] as blocks if name == "prompt":
                return list(blocks)
    return json_text({name: value for name, value in attachment.items() if name != "type"})


def attachment_blocks(attachment: dict[str, Any]) -> list[Block]:
    if isinstance(content := attachment_content(attachment), str):
        return blocks_in(content)
    blocks = (each if isinstance(each, dict) else {} for each in content)
    return [Block(string(block.get("type")), string(block.get("text"))) for block in blocks]


def attachment_producer(entry: Entry) -> str | None:
    """None for what the user typed while the agent was at work."""
    attachment = entry.attachment or {}
    if attachment.get("type") == "queued_command":
        return producer_of(entry, text_of(attachment_blocks(attachment)))
    return preview(string(attachment.get("type")) or "attachment")


def event_preview(line: bytes) -> str:
    """The start of each field of its own, so that a huge line is never decoded."""
    try:
        fields = decode(line, _FIELDS)
    except (UnreadableJson, msgspec.ValidationError):
        return ""
    own = (
        f'"{name}":{bytes(memoryview(value)[:_FIELD_BYTES]).decode(errors="ignore")}'
        for name, value in fields.items()
        if name not in _ENVELOPE
    )
    return preview(f"{{{','.join(own)}}}")


def agent_in_progress(line: bytes) -> str | None:
    """The sub-agent that a `progress` line tells of."""
    try:
        data = decode(line, _PROGRESS).data
    except (UnreadableJson, msgspec.ValidationError):
        return None
    return data.agent_id if data.type == "agent_progress" else None


def notice_text(line: bytes) -> str:
    """The text of a `system` line."""
    return string(object_of(line).get("content")) or ""


def usage_of(tokens: Tokens | None) -> tuple[Usage, tuple[Charge, ...], int | None]:
    """With the advisors' parts of it, and the part of the cache write that is kept for an hour."""
    if tokens is None:
        return NO_USAGE, (), None
    fresh, read, written = (
        tokens.input_tokens,
        tokens.cache_read_input_tokens,
        tokens.cache_creation_input_tokens,
    )
    details, split = tokens.output_tokens_details, tokens.cache_creation
    # The log's `input_tokens` leaves out the cache; ours is the whole prompt.
    prompt = None if fresh is None else fresh + (read or 0) + (written or 0)
    usage = Usage(prompt, read, written, tokens.output_tokens, details.thinking_tokens if details else None)
    hour_long = split.ephemeral_1h_input_tokens if split else None
    if not tokens.iterations:
        return usage, (), hour_long
    # The other iterations are in the figures above already, or were not billed.
    advisors = (
        replace(each, iterations=None) for each in tokens.iterations if each.type == "advisor_message"
    )
    charges = tuple(Charge(each.model, usage_of(each)[0]) for each in advisors)
    return sum((charge.usage for charge in charges), usage), charges, hour_long
