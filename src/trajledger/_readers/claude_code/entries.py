"""One line of a transcript, with only the fields that the reader uses. Every field is optional."""

import re
from datetime import UTC, datetime
from itertools import pairwise
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from ..._model.json_text import UnreadableJson, decode, json_text, parse_json
from ..._model.text import preview
from ..._model.times import LATEST_MS

Count = Annotated[int, Meta(ge=0, le=2**40)]
Amount = Annotated[float, Meta(ge=0, le=2**40)]

SYNTHETIC = "<synthetic>"
CALLS = frozenset(("tool_use", "server_tool_use"))

_KNOWN_TYPES = ("user", "assistant", "system", "attachment")
_KNOWN_BLOCKS = ("text", "thinking", "tool_result", "image", *CALLS)
_MOST_REPAIRS = 32
_PATH_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")


class CacheWrite(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class OutputDetails(Struct, gc=False):
    thinking_tokens: Count | None = None


class Tokens(Struct, gc=False):
    input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation: CacheWrite | None = None
    output_tokens: Count | None = None
    output_tokens_details: OutputDetails | None = None
    iterations: "list[Tokens] | None" = None
    # Of an iteration.
    type: str | None = None
    model: str | None = None


class ServerTools(Struct, gc=False):
    web_search_requests: Count | None = None


class Bill(Tokens, gc=False):
    server_tool_use: ServerTools | None = None
    service_tier: str | None = None
    speed: str | None = None
    inference_geo: str | None = None


class Block(Struct, gc=False):
    type: str | None = None
    text: str | None = None
    thinking: str | None = None
    id: str | None = None
    name: str | None = None
    input: Raw = Raw()
    tool_use_id: str | None = None
    content: "str | list[Block] | dict[str, Any] | None" = None
    is_error: bool | None = None


class Message(Struct, gc=False):
    model: str | None = None
    id: str | None = None
    content: str | list[Block] | None = None
    stop_reason: str | None = None
    usage: Bill | None = None


class Segment(Struct, rename="camel", gc=False):
    head_uuid: str | None = None
    tail_uuid: str | None = None
    uuids: list[str] | None = None


class Compaction(Struct, rename="camel", gc=False):
    trigger: str | None = None
    pre_tokens: Count | None = None
    duration_ms: Amount | None = None
    preserved_segment: Segment | None = None
    preserved_messages: Segment | list[str] | None = None


class Progress(Struct, rename="camel", gc=False):
    type: str | None = None
    agent_id: str | None = None
    status: str | None = None
    elapsed_time_seconds: Amount | None = None


class Entry(Struct, rename="camel", gc=False):
    parent_uuid: str | UnsetType | None = UNSET
    is_sidechain: bool | None = None
    session_id: str | None = None
    git_branch: Any = None
    agent_id: str | None = None
    type: str | None = None
    message: Message | None = None
    uuid: str | None = None
    timestamp: datetime | None = None
    subtype: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    logical_parent_uuid: str | None = None
    compact_metadata: Compaction | None = None
    attachment: dict[str, Any] | None = None
    cost: Amount | None = msgspec.field(default=None, name="costUSD")
    origin: Any = None
    forked_from: Any = None
    version: Any = None
    request_ref: str | None = None
    request_session_id: str | None = None
    operation: str | None = None
    data: Progress | None = None
    parent_tool_use_id: str | None = msgspec.field(default=None, name="parentToolUseID")
    rendered: Any = None


# Not strict, so that a whole number may have a point.
DECODER = msgspec.json.Decoder(Entry, strict=False)
FAILURES = (msgspec.MsgspecError, ValueError, RecursionError)


def milliseconds(time: datetime | None) -> float | None:
    if time is None:
        return None
    since_1970 = ((time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp() * 1000.0 + 0.5) // 1.0
    return since_1970 if 0 < since_1970 < LATEST_MS else None


def is_copy(entry: Entry) -> bool:
    """Whether a fork took the line over from its parent."""
    return bool(entry.forked_from) or entry.request_session_id not in (None, entry.session_id)


def is_local(entry: Entry) -> bool:
    """Whether the harness wrote an `assistant` line itself."""
    message = entry.message or Message()
    if not entry.is_api_error_message:
        return message.model == SYNTHETIC
    spent = message.usage and (message.usage.input_tokens or message.usage.output_tokens)
    return message.model == SYNTHETIC or not spent


def read_entry(line: bytes) -> Entry | None:
    try:
        return DECODER.decode(line)
    except FAILURES:
        return repaired(line)[0]


def object_of(line: bytes) -> dict[str, Any]:
    """The line with all its fields, which an `Entry` drops."""
    value = parse_json(line)
    return value if isinstance(value, dict) else {}


def repaired(line: bytes) -> tuple[Entry | None, str | None]:
    """The entry without its fields of the wrong type, and what was wrong, if that is a problem."""
    fault, value = None, None
    for _ in range(_MOST_REPAIRS):
        try:
            return decode(line, DECODER), fault
        except UnreadableJson as error:
            return None, f"the line is {error}"
        except msgspec.ValidationError as error:
            value, cause = value or object_of(line), preview(str(error))
            path = [name or int(at) for name, at in _PATH_STEP.findall(str(error).partition(" - at `$")[2])]
            if not (value and path):
                break
            if _drop(value, path):
                fault = fault or f"a field has the wrong type, and is left out ({cause})"
            try:
                line = json_text(value).encode()
            except RecursionError:
                break
    return None, f"the line is not a valid entry ({cause})"


def _drop(entry: dict[str, Any], path: list[str | int]) -> bool:
    """False for a field of an unknown type of line or block, which only shares its name with one of ours."""
    is_ours = entry.get("type") in _KNOWN_TYPES or path in (["type"], ["uuid"])
    holder: Any = entry
    for before, step in pairwise(path):
        holder = holder[before]
        is_block = isinstance(before, int) and "content" in path and step != "type"
        if is_block and holder.get("type") not in _KNOWN_BLOCKS:
            is_ours = False
    if path[-2:-1] == ["content"]:
        # Blocks keep their places, by which their originals are found.
        holder[path[-1]] = {}
    else:
        del holder[path[-1]]
    return is_ours
