"""The full content of one record or request, read on demand."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from .entities import Kind, Status
from .json_text import argument_texts

Availability = Literal["recorded", "unavailable", "not_loaded"]
ChangeKind = Literal["create", "modify", "delete"]

_NO_FILE = "/dev/null"


class Failure(Struct, frozen=True):
    code: str | None = None
    message: str | None = None
    http_status: int | None = None

    def __str__(self) -> str:
        return ": ".join(part for part in (self.code, self.message) if part)


class Image(Struct, frozen=True):
    id: str
    name: str | None = None
    media_type: str | None = None
    width: int | None = None
    height: int | None = None


class ToolSchema(Struct, frozen=True):
    name: str
    description: str | None = None
    parameters: Any = None


class DeclaredCall(Struct, frozen=True):
    call_id: str | None
    name: str | None
    arguments: str | None


class FileChange(Struct, frozen=True):
    path: str
    # None where the log does not say whether a file that was written whole was there before.
    kind: ChangeKind | None
    # In lines.
    added: int | None = None
    removed: int | None = None
    # As in a unified diff. A heading is "@@ @@" where the log does not place its hunk.
    hunks: str | None = None


class Attempt(Struct):
    start: float | None = None
    end: float | None = None
    first_token: float | None = None
    status: Status = "unfinished"
    failure: Failure | None = None
    retry_delay_ms: float | None = None
    discarded: str | None = None


@dataclass(frozen=True)
class Setup:
    """The prompt, tools and options in force for a request."""

    system: str | None = None
    system_state: Availability = "unavailable"
    tools: tuple[ToolSchema, ...] = ()
    tools_state: Availability = "unavailable"
    options: dict[str, Any] | None = None
    options_state: Availability = "unavailable"

    def tool(self, name: str | None) -> ToolSchema | None:
        return next((tool for tool in self.tools if tool.name == name), None)


@dataclass
class Payload:
    text: str | None = None
    reasoning: str | None = None
    producer: str | None = None
    provider: str | None = None
    model: str | None = None
    calls: list[DeclaredCall] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    # Content of a structure that the reader does not know.
    other: list[Any] = field(default_factory=list)
    failure: Failure | None = None

    arguments: str | None = None
    result: str | None = None
    # Live output that was no part of the result.
    progress: str | None = None
    meta: Any = None
    # Of an edit. `Located.payload` works them out from the other fields.
    changes: list[FileChange] = field(default_factory=list)
    process_start: float | None = None
    process_end: float | None = None

    attempts: list[Attempt] = field(default_factory=list)
    setup: Setup = field(default_factory=Setup)
    # For a system record. None where it is the first.
    previous_setup: Setup | None = None

    # `Record.message_seq` of what a compaction or a rewrite took out of the context.
    replaced: list[int] | None = None
    replaced_tokens: int | None = None

    # The agent's own state, where the log recorded it.
    state: Any = None

    # The source events, each as JSON text.
    raw: list[str] = field(default_factory=list)

    @property
    def diff(self) -> str | None:
        """Of all the files that it changes."""
        files = (
            f"--- {_NO_FILE if each.kind == 'create' else each.path}\n"
            f"+++ {_NO_FILE if each.kind == 'delete' else each.path}\n"
            + (f"{each.hunks}\n" if each.hunks else "")
            for each in self.changes
        )
        return "".join(files) or None

    def searched(self, kind: Kind) -> Iterator[str]:
        return (text for _, text in self.searched_fields(kind))

    def searched_fields(self, kind: Kind) -> Iterator[tuple[str, str]]:
        """The full texts that a search looks at. js/src/report/searched.ts lists the same."""
        fields = [
            ("text", self.text),
            ("reasoning", self.reasoning),
            *(("arguments", text) for text in argument_texts(self.arguments or "")),
            ("result", self.result),
            ("result", self.progress),
            ("text", self.setup.system if kind == "system" else None),
            ("error", self.failure),
            *(("error", part) for attempt in self.attempts for part in (attempt.failure, attempt.discarded)),
        ]
        return ((name, str(value)) for name, value in fields if value)
