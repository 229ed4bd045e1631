"""What a model was given for one request. These classes are what `Session.model_input` returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

from .payload import ToolSchema

Role = Literal["user", "assistant", "tool", "system"]
Fidelity = Literal["recorded", "rebuilt", "partial"]
# What a message is, from recorded roles and metadata, never from its text.
Part = Literal[
    "system", "user", "context", "reply", "calls", "result",
    "skill", "artifact", "delegation", "memory", "review", "attachment",
]  # fmt: skip


@dataclass(frozen=True)
class InputMessage:
    role: Role
    text: str
    # Each has a "type": text or reasoning (text), tool_call (id, name, arguments), image (the fields of
    # `Image`) or other (value).
    blocks: list[dict[str, Any]] = field(repr=False)
    key: str | None
    part: Part
    # The tools called, the tool that gave the result, or the producer of the context.
    name: str | None
    # The message as the log has it.
    raw: Any = field(repr=False)


@dataclass(frozen=True)
class PromptSection:
    source: str | None
    slot: str | None
    text: str


@dataclass(frozen=True)
class ModelInput:
    system: str | None
    messages: list[InputMessage]
    tools: list[ToolSchema] | None
    fidelity: Fidelity
    # What a partial input lacks, in words.
    missing: list[str] = field(default_factory=list)
    # The sources of `system`, only where they join to exactly that text.
    system_sections: list[PromptSection] | None = None
    # The attempt that got this input, from 1, and each attempt whose input differs from the one before.
    attempt: int = 1
    distinct_attempts: tuple[int, ...] = (1,)

    def __repr__(self) -> str:
        system = (
            "no system prompt"
            if self.system is None
            else f"a system prompt of {len(self.system):,} characters"
        )
        tools = "tools unavailable" if self.tools is None else f"{len(self.tools)} tools"
        lacks = f"; lacks {'; '.join(self.missing)}" if self.missing else ""
        return f"<ModelInput, {self.fidelity}: {system}, {len(self.messages):,} messages, {tools}{lacks}>"


def repeated(earlier: list[InputMessage], later: list[InputMessage]) -> int:
    """How many messages `later` takes over, if it only adds to `earlier`, and otherwise 0.

    Readers hand the same objects to one input after another, so this compares pointers.
    """
    return len(earlier) if later[: len(earlier)] == earlier else 0
