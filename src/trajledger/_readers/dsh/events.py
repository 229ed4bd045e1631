"""The events that the reader understands, with only the fields that it uses: the rest are never decoded."""

from functools import reduce
from operator import or_
from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta, Raw, Struct

Count = Annotated[int, Meta(ge=0, le=2**40)]
# Up to the year 2255, which pandas can still hold.
Time = Annotated[float, Meta(ge=0, le=9e12)]
NOTHING = Raw(b"null")


class Shape(Struct, rename="camel", gc=False):
    pass


class Tokens(Shape):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    reasoning_tokens: Count | None = None


class Fault(Shape):
    code: str | int | None = None
    name: str | None = None
    message: str | None = None
    status: int | None = None


class Reason(Shape):
    kind: str | None = None
    failure: Fault | None = None
    error: Fault | str | None = None
    message: str | None = None


class Attachment(Shape):
    attachment_id: str | None = None
    name: str | None = None
    media_type: str | None = None
    width: int | None = None
    height: int | None = None


class Part(Shape):
    type: str | None = None
    text: str | None = None
    id: str | None = None
    name: str | None = None
    arguments: Any = None
    attachment: Attachment | None = None
    tool_name: str | None = None
    # Up to format 3, one block wraps a tool's result.
    tool_call_id: str | None = None
    is_error: bool | None = None
    content: "list[Part] | str | None" = None


Content = list[Part] | str | None


class Route(Shape):
    provider: str | None = None
    model: str | None = None


class Source(Route):
    kind: str | None = None
    plugin: str | None = None
    call_id: str | None = None


class Body(Shape):
    content: Content = None
    source: Source | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None


class Chunk(Shape):
    type: str | None = None
    index: int | None = None
    text: str | None = None
    id: str | None = None
    name: str | None = None
    arguments_delta: str | None = None
    usage: Tokens | None = None
    reason: Reason | None = None


class Place(Shape):
    turn: Count | None = None
    step: Count | None = None


class Piece(Place):
    """One chunk, or a packed run of deltas. Only the start of a run matters for timing."""

    type: str | None = None
    time: Time | None = None
    chunk: Chunk | None = None
    time0: Time | None = None
    index: int | None = None
    id: str | None = None
    name: str | None = None
    dt: Raw = NOTHING
    texts: Raw = NOTHING
    args: Raw = NOTHING

    @property
    def members(self) -> int:
        """Of a packed run, counted from the gaps between them."""
        gaps = bytes(self.dt).strip(b"[] \t")
        return 1 if gaps in (b"", b"null") else gaps.count(b",") + 2


class Said(Place):
    """What a message and the result of a sub-call have in common."""

    content: Content = None
    call_id: str | None = None
    is_error: bool | None = None
    error: Fault | str | None = None


class MessageData(Said):
    """Early logs, and `user/message` in all formats, have the message's fields in `data` itself."""

    message: Body | None = None
    source: Source | None = None
    provenance: Source | None = None
    usage: Tokens | None = None
    interrupted: bool | None = None
    stream: list[Piece] | None = None


class CallData(Said):
    name: str | None = None
    arguments: Any = None
    root_call_id: str | None = None
    parent_call_id: str | None = None
    sub_call_id: str | None = None


class TurnData(Place):
    reason: Reason | None = None


class Header(Shape):
    config: Route | None = None
    system: str | None = None


class HeaderData(Shape):
    header: Header


class RetryData(Place):
    delay_ms: Time | None = None
    failure: Fault | None = None


class CompactionData(Route):
    turn: Count | None = None
    summary: Content = None
    raw_output: Content = None
    # Each a number, or the first and the last of a run.
    shadowed_seqs: list[int | tuple[int, int]] | None = None
    shadowed_token_count: Count | None = None
    usage: Tokens | None = None
    error: Fault | str | None = None


class CallRef(Shape):
    call_id: str | None = None


class OffloadTarget(Shape):
    seq: int
    image_indexes: list[int]


class NoticeData(Shape):
    targets: list[OffloadTarget] | None = None
    title: str | None = None
    label: str | None = None
    mode: str | None = None
    child_id: str | None = None
    inherited: bool | None = None
    tool_call: CallRef | None = None
    started_at: Time | None = None
    finished_at: Time | None = None


class Replace(Shape):
    start: int | None = None
    end: int | None = None
    start_seq: int | None = None
    end_seq: int | None = None

    @property
    def span(self) -> tuple[int | None, int | None]:
        return (self.start, self.end) if self.start_seq is None else (self.start_seq, self.end_seq)


class Envelope(Shape, kw_only=True):
    seq: Count | None = None
    time: Time | None = None
    surface_op: str | Replace | None = None


class Other(Envelope, kw_only=True):
    """Any event, whatever its data."""

    type: str
    ignorable: Any = None
    data: Any = None


class Event(Envelope, tag_field="type", kw_only=True):
    # As the log spells it, and the one spelling that the reader goes by.
    type: ClassVar[str]
    kind: ClassVar[str]
    # Of the shape that `KINDS` gives its kind.
    data: Any
    # A packed row has these in place of `seq` and `time`.
    seq0: Count | None = None
    time0: Time | None = None


KINDS: dict[type[Shape], tuple[str, ...]] = {
    TurnData: ("turn/start", "turn/end", "step/start", "step/end"),
    MessageData: (
        "user/message", "system/message", "developer/message", "assistant/message", "assistant/attempt",
        "tool/result",
    ),
    Piece: ("assistant/chunk",),
    CallData: ("tool/call", "tool/ptc-dispatch-start", "tool/ptc-dispatch"),
    HeaderData: ("request/header",),
    RetryData: ("llm/retry", "llm/retry-started"),
    CompactionData: ("compaction/start", "compaction/summary", "compaction/end", "compaction/prune"),
    NoticeData: (
        "session/title", "session/end-seed", "subagent/descriptor", "subagent/catalog",
        "tool-workflow/agent-start", "job/registered", "job/settled", "request/context", "image/offload",
    ),
}  # fmt: skip
_OTHER_SPELLINGS = {
    "user/message": ["steering/message"],
    "assistant/chunk": ["text-chunks", "reasoning-chunks", "tool-call-chunks"],
    "tool/ptc-dispatch-start": ["tool/code-dispatch-start"],
    "tool/ptc-dispatch": ["tool/code-dispatch"],
    **{kind: [kind.replace("compaction", "compact")] for kind in KINDS[CompactionData]},
}

CLASSES: dict[str, type[Struct]] = {
    name: msgspec.defstruct(
        name, [("data", shape)], bases=(Event,), tag=name, namespace={"type": name, "kind": kind}
    )
    for shape, kinds in KINDS.items()
    for kind in kinds
    for name in (kind, *_OTHER_SPELLINGS.get(kind, ()))
}
# Not strict, since a log that passed through another tool may spell 5 as 5.0 or "5".
DECODER: msgspec.json.Decoder[Event] = msgspec.json.Decoder(reduce(or_, CLASSES.values()), strict=False)
OTHER = msgspec.json.Decoder(Other, strict=False)
