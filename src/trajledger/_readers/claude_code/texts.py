"""Tells what a person typed from what the harness adds, and finds the text in attachments and notices."""

import re
from typing import Any

import msgspec

from ..._model.json_text import UnreadableJson, decode, json_text
from ..._model.text import preview
from ..values import string
from .entries import Entry, Progress, object_of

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
