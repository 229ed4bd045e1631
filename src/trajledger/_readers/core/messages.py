"""What a unit of a log means, in terms that no format owns. Times are epoch milliseconds."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from msgspec import UNSET, Struct, UnsetType

from ..._model.entities import Kind, Status, Usage
from ..._model.payload import Failure, Image, ToolSchema
from ..._model.text import preview

BlockType = Literal["text", "reasoning", "call", "image", "other"]
# "user" is whatever a person typed, and "context" what anything else adds. "tool" is one call's result.
# A "subtool" is a call inside the call `call_id`: its first block is the call, and the rest are its result.
# A "summary" belongs to the "compaction" before it. An "event" is hidden, and the model never sees it.
Role = Literal["user", "context", "assistant", "tool", "subtool", "system", "compaction", "summary", "event"]
_LARGEST_PRIME = 2**53 - 111


class Place(NamedTuple):
    """A message: its unit's position, and its index among that unit's messages."""

    position: int
    number: int

    @property
    def seq(self) -> int:
        """Its `message_seq`. Positions in a zstd file can be too large for a browser."""
        return seq_of(self.position + self.number)


class Block(Struct, gc=False):
    type: BlockType
    # The text, the reasoning, a call's arguments, or a picture in base64.
    text: str = ""
    # A call's tool, a picture's media type, or the log's own word for any other block.
    name: str | None = None
    # What a call's result names it by.
    id: str | None = None
    # What a call's key is made of, where ids repeat. Without it, an id that comes again is the same call.
    key: str | None = None
    # A call's kind, where its name does not tell.
    kind: Kind | None = None
    # A picture that the log only names. `Log.image` gives its bytes.
    image: Image | None = None
    # Any other block as the log has it. Only a full decoding needs it.
    value: Any = None


class Response(Struct, gc=False):
    """The request that a message comes from. Messages with one `name` are the pieces of one reply."""

    # What its keys are made of. By default, the id of its first message.
    name: str | None = None
    # The provider's id for it, which is the same in every copy of the log.
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    # Its output may have been counted before the end.
    is_partial: bool = False
    stop_reason: str | None = None
    # Without one, a reply is "ok" once it has a stop reason or something follows it.
    status: Status | None = None
    provider: str | None = None
    # Only where recorded: the core estimates a start, and never a first token.
    start: float | None = None
    first_token: float | None = None
    # Its start is recorded, but its end is not.
    is_estimated: bool = False
    # Other fields of `Request`, such as its recorded cost and what its price rests on.
    billing: dict[str, Any] | None = None


class Compaction(Struct, gc=False):
    tokens_before: int | None = None
    # The first and the last id of each run of messages that stay in the context. None is the latest message.
    kept: Sequence[tuple[str, str | None]] = ()
    # It only adds its summary, as one of an abandoned branch does.
    keeps_all: bool = False


class SetupChange(Struct, gc=False):
    """What is not given stays as it was."""

    prompt: str | None = None
    # Parts of the prompt by name. None removes one.
    sections: dict[str, str | None] = {}
    tools: Sequence[ToolSchema] | None = None
    tools_added: Sequence[ToolSchema] = ()
    tools_removed: Sequence[str] = ()
    options: dict[str, Any] | None = None


class Message(Struct, gc=False):
    role: Role
    # What its key is made of. Without one, it is named after the last message that has one.
    id: str | None = None
    # When it ended, or was written.
    time: float | None = None
    blocks: Sequence[Block] = ()
    # What added a context, the type of an event, or what set off a compaction.
    name: str | None = None
    # What its row shows, where that is not the start of its text.
    preview: str | None = None
    # Of a reply or a compaction. A reply without one was written by the harness, and is no request.
    response: Response | None = None
    # The call that a result answers. Results without one answer calls in order.
    call_id: str | None = None
    status: Status = "ok"
    # Of a call, a result or a compaction, where recorded.
    start: float | None = None
    duration_ms: float | None = None
    # Of a result, where the log has it apart from the text.
    exit_code: int | None = None
    # The time from the call to `start` was a wait for a person's approval.
    waited: bool = False
    # A result that adds to what other units say of its call, or a piece of a reply that is a paragraph.
    is_part: bool = False
    # The id of the message that the conversation goes on from, or None for its start.
    parent: str | UnsetType | None = UNSET
    # A copy of another agent's or session's message.
    inherited: bool = False
    # False for what a person types into a turn that is under way.
    starts_turn: bool = True
    # A prompt that the harness may answer itself, such as a slash command.
    is_command: bool = False
    # False for what the model was not given.
    is_sent: bool = True
    # How it ends the turn: a status, and the log's word for the outcome.
    ends_turn: tuple[Status, str | None] | None = None
    # An event with a failure is a failed attempt of the next request.
    failure: Failure | None = None
    retry_delay_ms: float | None = None
    # What a "system" message puts in force. Without it, the message's text is the prompt.
    setup: SetupChange | None = None
    compaction: Compaction | None = None
    # The id of an earlier message that leaves the context. This one takes its place, if it has blocks.
    replaces: str | None = None
    # The session's name.
    title: str | None = None
    # A result's details for the harness's own display, and the message as the log has it. Only a full
    # decoding needs these.
    meta: Any = None
    raw: Any = None


def seq_of(position: int) -> int:
    """`Place.seq` of a unit's first message."""
    return position % _LARGEST_PRIME


def text_of(blocks: Sequence[Block], kind: BlockType = "text", between: str = "\n") -> str:
    if len(blocks) == 1:
        return blocks[0].text if blocks[0].type == kind else ""
    return between.join([block.text for block in blocks if block.type == kind and block.text])


def size_of(blocks: Sequence[Block]) -> int:
    """In bytes, which tell the number of tokens in any language about as well."""
    size = 0
    for block in blocks:
        if block.type != "image":
            size += len(block.text) if block.text.isascii() else len(block.text.encode(errors="replace"))
    return size


def count_images(blocks: Sequence[Block]) -> int:
    if len(blocks) == 1:
        return int(blocks[0].type == "image")
    return [block.type for block in blocks].count("image")


def preview_of(message: Message) -> str:
    """A message without text shows the types of its blocks."""
    if message.preview is not None:
        return preview(message.preview)
    if text := text_of(message.blocks):
        return preview(text)
    kinds = (block.name if block.type == "other" else block.type for block in message.blocks)
    return preview(", ".join(kind for kind in kinds if kind and kind != "text"))
