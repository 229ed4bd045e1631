"""Turns the log's messages, usage and failures into the model's terms."""

from ..._model.entities import NO_USAGE, PreviewOf, Usage
from ..._model.payload import Failure, Image
from ..._model.text import preview
from .events import Block, CallData, Content, Fault, MessageData, Reason, Source, Tokens

NO_SOURCE = Source()


def blocks_in(content: Content) -> list[Block]:
    return [Block(type="text", text=content)] if isinstance(content, str) else content or []


def blocks_of(data: MessageData) -> list[Block]:
    return blocks_in(data.message.content if data.message else data.content)


def source_of(data: MessageData) -> Source:
    return (data.message.source if data.message else None) or data.source or data.provenance or NO_SOURCE


def producer_of(source: Source) -> str | None:
    return source.plugin if source.kind == "plugin" and source.plugin else source.kind


def text_of(blocks: list[Block], kind: str = "text") -> str:
    if len(blocks) == 1:
        return (blocks[0].type == kind and blocks[0].text) or ""
    return "\n".join([block.text for block in blocks if block.type == kind and block.text])


def prompt_or_none(text: str | None) -> str | None:
    """Edited logs have a placeholder where the prompt was."""
    return None if text == "{{system}}" else text


def describe(blocks: list[Block]) -> str:
    """The text of a message, or failing that the names of what else it holds."""
    return text_of(blocks) or ", ".join(
        f"{block.type} {block.tool_name or (block.attachment and block.attachment.name) or ''}".strip()
        for block in blocks
        if block.type not in ("text", None)
    )


def images_of(blocks: list[Block]) -> list[Image]:
    return [
        Image(found.attachment_id or "", found.name, found.media_type, found.width, found.height)
        for block in blocks
        if block.type == "image" and (found := block.attachment)
    ]


def count_images(blocks: list[Block]) -> int:
    for block in blocks:
        if block.attachment:
            return len(images_of(blocks))
    return 0


def reply_preview(blocks: list[Block]) -> tuple[str, PreviewOf | None]:
    if (text := text_of(blocks)) and (text := preview(text)):
        return text, None
    if (reasoning := text_of(blocks, "reasoning")) and (reasoning := preview(reasoning)):
        return reasoning, "reasoning"
    if calls := [block.name or "" for block in blocks if block.type == "tool-call"]:
        return preview(", ".join(calls)), "calls"
    return preview(describe(blocks)), None


def result_of(data: MessageData | CallData) -> tuple[str | None, list[Block], bool]:
    """A result's call id, its content, and whether it is an error."""
    if isinstance(data, CallData):
        return data.sub_call_id, blocks_in(data.content), bool(data.is_error)
    blocks, message = blocks_of(data), data.message
    call_id = (message and message.tool_call_id) or source_of(data).call_id or data.call_id
    failed = (message and message.is_error) or data.is_error
    if blocks and (wrapper := blocks[0]).type == "tool-result":
        return call_id or wrapper.tool_call_id, blocks_in(wrapper.content), bool(failed or wrapper.is_error)
    return call_id, blocks, bool(failed)


def usage_of(tokens: Tokens | None) -> Usage:
    """The log's `inputTokens` leaves out the cache; ours is the whole prompt."""
    if tokens is None:
        return NO_USAGE
    read, written, fresh = tokens.cache_read_tokens, tokens.cache_write_tokens, tokens.input_tokens
    prompt = None if fresh is None else fresh + (read or 0) + (written or 0)
    return Usage(prompt, read, written, tokens.output_tokens, tokens.reasoning_tokens)


def failure_of(fault: Fault | str | None) -> Failure | None:
    if fault is None or isinstance(fault, str):
        return None if fault is None else Failure(message=fault)
    return Failure(fault.name if fault.code is None else str(fault.code), fault.message, fault.status)


def failure_in(reason: Reason) -> Failure:
    return failure_of(reason.failure or reason.error or reason.message) or Failure()
