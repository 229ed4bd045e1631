"""Tells what a person typed from what the harness adds, and finds the text in attachments and notices."""

from typing import Any

import msgspec

from ..._model.json_text import UnreadableJson, decode, json_text, parse_json
from ..._model.text import preview
from ..core.harnesses import added_by, inside, is_command
from ..values import at, string
from .entries import object_of

CAVEAT = "local-command-caveat"
COMMAND_OUTPUTS = frozenset(("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr"))

TEAMMATE, _MONITOR = "teammate-message", "ci-monitor-event"
NOTIFICATIONS = frozenset(("task-notification", "agent-notification"))

_ATTACHMENT_TEXTS = ("prompt", "content", "text", "addedBlocks", "addedLines", "snippet", "stdout")
_TELLING = (
    "hookSpecificOutput", "additionalContext", "systemMessage", "permissionDecisionReason", "blockingError",
    "subject", "displayPath", "filename", "planFilePath", "newDate", "banner", "description", "name",
    "content", "stdout", "stderr", "hookName", "skills", "allowedTools", "readdedNames", "removedNames",
)  # fmt: skip
_ENVELOPE = frozenset((
    "parentUuid", "isSidechain", "userType", "cwd", "sessionId", "version", "gitBranch", "slug", "entrypoint",
    "agentId", "type", "subtype", "uuid", "timestamp", "isMeta",
))  # fmt: skip
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_FIELD_BYTES = 1024


def producer_of(text: str, origin: Any = None, is_meta: Any = False) -> str | None:
    """What wrote a text that has the role of the user. None for a person, or a parent's task."""
    kind = origin and string(at(origin, "kind"))
    if kind == "human" and not is_meta:
        # The desktop app sends these in the person's name.
        return _MONITOR if text.startswith(f"<{_MONITOR}>") else None
    added = added_by(text)
    # A note that only wraps text is named by the line's own marks, where it has them.
    if (is_meta or kind) and (added is None or added.startswith(("ide_", "system-reminder"))):
        return preview(kind) if kind and kind != "human" else "harness"
    return added


def is_compact_command(text: str) -> bool:
    return is_command(text) and inside(text, "command-name") == "/compact"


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


def gist_of(value: Any) -> str:
    """What to show of an attachment whose text is JSON: a hook's message, a path, or a list's subjects."""
    if isinstance(value, list):
        return ", ".join(filter(None, map(gist_of, value)))
    if isinstance(value, dict):
        return next(filter(None, (gist_of(value.get(name)) for name in _TELLING)), "")
    if isinstance(value, str) and value.startswith("{") and isinstance(inner := parse_json(value), dict):
        return gist_of(inner)
    return string(value) or ""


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


def progress_preview(line: bytes) -> str:
    """The same without any decoding, where the line is laid out as the program does it."""
    start, last = line.find(b'"type":"progress","data":', 0, _FIELD_BYTES), line.rfind(b'oolUseID":"')
    if not 0 <= start < last:
        return event_preview(line)
    start += len(b'"type":"progress",')
    own = line[start : min(start + _FIELD_BYTES, line.find(b'"', last + len(b'oolUseID":"')) + 1)]
    return preview(f"{{{own.decode(errors='ignore')}}}")


def notice_text(line: bytes) -> str:
    """The text of a `system` line."""
    return string(object_of(line).get("content")) or ""
