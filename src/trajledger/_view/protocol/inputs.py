"""What the model was given for a request."""

from typing import Literal

from msgspec import Struct

from ..._model.model_input import Fidelity, Part, Role
from ..._model.payload import Image
from .detail import (
    Link,
    Text,
    ToolSchema,
)


class SystemSection(Struct):
    source: str | None
    slot: str | None
    text: Text


class InputPart(Struct):
    """One message, in outline. Its content comes with the `input_bodies` call."""

    role: Role
    part: Part
    # The tools called, the tool that gave the result, or the producer of the context.
    name: str | None
    preview: str
    chars: int
    # Of its record.
    key: str | None
    # The previous input did not hold it. False throughout where there is none.
    is_new: bool


class Difference(Struct):
    """With "appended", all of the previous input stands, and the messages from `index` on were added."""

    place: Literal["system", "tools", "message", "appended", "none"]
    # Of a message. It equals their number where only the end was dropped.
    index: int | None


class Comparison(Struct):
    """With the agent's previous request, or with an earlier `attempt` of this one."""

    request: Link
    attempt: int | None
    system_changed: bool
    tools_changed: bool
    # Messages of the previous input that this one lacks.
    dropped: int
    first: Difference


class Input(Struct):
    fidelity: Fidelity
    # What a partial input lacks.
    missing: list[str]
    attempt: int
    # Each attempt whose input differs from the one before.
    distinct_attempts: list[int]
    # The prompt split into its sources if `has_sources`. Otherwise the whole prompt, or nothing.
    system: list[SystemSection]
    has_sources: bool
    tools: list[ToolSchema] | None
    parts: list[InputPart]
    previous: Comparison | None


class InputBlock(Struct):
    type: Literal["text", "reasoning", "tool_call", "image", "other"]
    # Of the tool called.
    name: str | None
    # The text, a call's arguments, or JSON.
    text: Text | None
    image: Image | None


class InputBody(Struct):
    blocks: list[InputBlock]
    # Gives the message's full JSON through the `text` call.
    raw_path: str


class InputCall(Struct):
    key: str
    # Null for the last.
    attempt: int | None


class InputHitsCall(Struct):
    key: str
    attempt: int
    query: str
    regex: bool


class InputBodiesCall(Struct):
    key: str
    attempt: int
    start: int
    count: int
