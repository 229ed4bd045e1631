"""Files that the kernel writes for the browser to download."""

from typing import Literal

from msgspec import Struct

from ..._model.masks import PersonalKind, SecretKind

ExportFormat = Literal["html", "markdown", "ndjson"]


class ExportPreviewCall(Struct):
    # Chosen by the caller, to cancel it by.
    id: str
    # What the filters leave, or all of the session with its source events.
    scope: Literal["view", "session"]
    also: list[PersonalKind]


class MaskedCount(Struct):
    kind: SecretKind
    count: int


class ExportPreview(Struct):
    records: int
    of_records: int
    # How many different values. Null where redaction is off.
    masked: list[MaskedCount] | None
    # What the view's `redact` asks for already.
    always: list[PersonalKind]


class ExportCall(Struct):
    # Chosen by the caller, to fetch or cancel it by.
    id: str
    format: ExportFormat
    also: list[PersonalKind]


class Exported(Struct):
    file_name: str
    bytes: int
    # Null where redaction was off.
    masked: int | None


class ExportPartCall(Struct):
    id: str
    offset: int


class ExportEndCall(Struct):
    id: str
