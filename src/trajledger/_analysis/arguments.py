"""What a call asked for, apart from how it was written."""

from collections.abc import Callable
from typing import Any

import msgspec

from .._model.entities import Record
from .._model.json_text import parse_json
from .._store.snapshot import AgentLog

# A model words these anew each time, and they change nothing of what a call does.
_COMMENTARY = frozenset(("description", "explanation", "justification", "reason", "timeout", "timeout_ms"))
_ENCODER = msgspec.json.Encoder(order="sorted")


def arguments_of(agent: AgentLog, call: Record) -> str | None:
    """None where the log lacks them."""
    # A preview is cut, and folds white space.
    is_whole = call.preview.endswith("}") and " " not in call.preview
    if is_whole:
        return call.preview
    quickly: Callable[[Record], str | None] | None = getattr(agent.source, "arguments", None)
    return quickly(call) if quickly else agent.source.payload(call).arguments


def meaning_of(arguments: str | None) -> Any:
    """Parsed, and without commentary unless that is all."""
    value = parse_json((arguments or "").strip() or "{}")
    if isinstance(value, dict):
        return {name: item for name, item in value.items() if name not in _COMMENTARY} or value
    return value


def fingerprint(agent: AgentLog, call: Record) -> int | None:
    """A hash of the meaning, as arguments can be whole files. None where the log lacks them."""
    shown = meaning_of(call.preview) if call.preview.endswith("}") else None
    # A preview may have folded a text's spaces, unless that is the target, which is kept as it was.
    if isinstance(shown, dict) and all(it == call.target or " " not in str(it) for it in shown.values()):
        return hash(_ENCODER.encode(shown))
    return None if (text := arguments_of(agent, call)) is None else fingerprint_of(text)


def fingerprint_of(text: str) -> int:
    try:
        return hash(_ENCODER.encode(meaning_of(text)))
    except (RecursionError, UnicodeError):
        return hash(text)


def telling_argument(arguments: Any) -> str | None:
    """The argument that says most of a call, such as its command or its path."""
    for item in arguments.values() if isinstance(arguments, dict) else [arguments]:
        if isinstance(item, list) and all(isinstance(word, str) for word in item):
            item = " ".join(item)
        if isinstance(item, str) and item.strip():
            return item
    return None
